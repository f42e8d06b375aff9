"""The draft of an MCP server's tools, each of which is `POST /NAME`."""

import pytest

from tests.plugins.openapi.test_draft import TEXT, drafted, having


def verdict(line):
    """What "name | description | argument ..." is drafted as: "read", "2" or "3"."""
    name, description, arguments = (it.strip() for it in f"{line}||".split("|")[:3])
    body = having(**dict.fromkeys(arguments.split(), TEXT)) | {"required": arguments.split()}
    rule, text = drafted(f"POST /{name} | {description}", body=body)
    return "read" if "probably a read" in text else str(int(rule.risk))


READS = """
git_status | Shows the state of the working tree | repo_path
git_log | Shows past commits | repo_path
read_file | Read a file. Use this before you edit it. | path
read_graph
list_issues | List the issues of a repository | owner repo
list_issues
issue_read | Get one issue | issue_number
get_pull_request | Get one pull request | pull_number
list_pull_requests
get_workflow_run | Get one workflow run | run_id
search_code | Search for code in every repository | query
slack_list_channels | List the channels of the workspace
slack_get_thread_replies | Get the replies in a thread | channel_id
list_deployments | List a project's deployments | project_id
list_roles | List the roles
list_tables | List the tables of the database
describe_table | Describe the columns of a table | table_name
getJiraIssue | Get an issue by its id | issueId
API-retrieve-a-page | Retrieve a page | page_id
get_current_time | Get the time in a zone | timezone
weather | Get tomorrow's forecast | city
disk_usage | Returns the space that is in use
list_commits | Get the commits of a branch | repo
get_latest_release | Get the newest release | repo
"""

ASKS = """
git_reset | Unstages what was staged | repo_path
git_commit | Records the staged changes | repo_path message
git_checkout | Switches branches | branch_name
write_file | Create or overwrite a file | path content
delete_file | Delete a file | path
delete_issue | | issue_id
query | Run a read-only SQL query | sql
read_query | Read rows with a SELECT | query
run_sql | Get rows | statement
fetch | Fetches a page and returns its text | url
get_page | Get a page | url
browser_navigate | Go to a page | url
browser_evaluate | Get the value of some JavaScript | function
get_result | Get the result of some Python | code
get-env | Returns the environment variables
place_order | Returns the id of the order | item
book_flight | Returns a confirmation | flight
get_or_create_user | Get a user, or create one | email
get_next_job | Get the next job from the queue
read_message | Read a message and mark it as seen | id
mark_all_read | Mark every notification as read
check_out_book | Check out a book | id
check_in
show_notification | Show a notification | text
find_and_replace | Find a text and replace it | path
search_replace | | path
list_add | Add an item to a list | item
shopping_list_put | | item
todo_list | Manage the todo list | action
download_file | Download a file | file_id
watch_repository | Watch a repository | repo
restart_container | Restart a container | container_id
merge_pull_request | Merge a pull request | pull_number
slack_post_message | Post a message to a channel | channel_id text
view_create | | name
"""

CLOSED = """
delete_all_notes | Delete all notes
delete_all
delete_entities | Remove some entities | names
clear_history | Forget the history
drop_table | Drop a table | table_name
drop_database | | name
reset | Reset everything
purge_queue | Purge a queue | name
create_api_key | Create an API key | name
get_secret | Get a secret | name
deploy_site | Deploy a site | site_id
create_deployment | Create a deployment | project_id
run_shell | Run a command in a shell | command
execute_command | Execute a command in the terminal | command
restart_server | Restart the server
"""


@pytest.mark.parametrize(
    ("table", "expected"),
    [(READS, "read"), (ASKS, "2"), (CLOSED, "3")],
    ids=["reads", "asks", "closed"],
)
def test_a_tool_is_drafted_by_its_name_description_and_arguments(table, expected):
    verdicts = {line: verdict(line) for line in table.strip().splitlines()}

    assert {line: it for line, it in verdicts.items() if it != expected} == {}
