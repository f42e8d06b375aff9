"""The class that a draft gives to each kind of operation."""

import pytest
from attrs import evolve

from cognix.plugin import Risk
from cognix_plugins.hosts.openapi.classes.rules import classify
from cognix_plugins.hosts.openapi.drafting import draft
from cognix_plugins.hosts.openapi.spec.operations import read_spec
from tests.plugins.openapi.harness import as_bytes, spec_of

TEXT, FLAG, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
LIST = {"type": "array", "items": TEXT}


def drafted(line, query=None, body=None, reply=None, **rest):
    """The rule and the line that a draft has for "METHOD /path | summary | id | description"."""
    call, *texts = (part.strip() for part in line.split("|"))
    method, path = call.split()
    node = dict(zip(("summary", "operationId", "description"), texts, strict=False)) | rest
    node["parameters"] = [
        *node.get("parameters", ()),
        *({"name": name, "in": "query", "schema": it} for name, it in (query or {}).items()),
    ]
    if body:
        node["requestBody"] = {"content": {"application/json": {"schema": body}}}
    if reply:
        node["responses"] = {"200": {"content": {"application/json": {"schema": reply}}}}
    spec = read_spec(as_bytes(spec_of({path: {method.lower(): node}})), "spec")
    guesses = draft.guess(spec.operations)
    [rule] = classify(spec, draft.render(guesses).encode(), None).rules.values()
    return rule, str(guesses[0])


def wrong(risk, table):
    """The lines of a table whose operation is drafted with another class."""
    results = [drafted(line) for line in table.strip().splitlines()]
    return [line for rule, line in results if rule.risk != risk]


def having(**fields):
    return {"type": "object", "properties": fields}


def test_an_ordinary_read_runs_at_once():
    table = """
    GET /runs/{id}
    GET /run/{id} | Get a run
    GET /runs/{id}/logs | Run logs
    GET /orders/{id}/refunds
    GET /orders/{id} | Order details
    GET /config
    GET /settings | Settings
    GET /addresses | Addresses of a user
    GET /search | Perform a search
    GET /exports
    GET /exports/{id}/download | Download an export
    GET /sync/status
    GET /importErrors | Import Errors
    GET /updates | Updates for a project
    GET /deployments | List deployments
    GET /backups
    GET /health | Health check
    GET /me | Current user
    GET /users/{id}/avatar | User avatar
    GET /releases/latest | Latest release
    GET /markers
    GET /printers
    GET /stopwatches
    GET /units
    GET /templates/{id}
    GET /tasks | List tasks | | Returns the tasks that are marked done. Use this to create a report.
    GET /notes | | listNotes | This endpoint requires the `notes.read` permission.
    GET /threads | List threads | notifyGetList
    GET /exec/{id}/json | Inspect an exec instance | ExecInspect
    GET /usage | Get token usage
    GET /auth/me | Get the current user
    GET /users/{id}/keys | List a user's public keys
    GET /pull-requests/{id}
    GET /orders/{id}/invoice
    GET /posts | Blog posts
    GET /notas | Lista as notas
    """
    assert wrong(Risk.READ, table) == []


def test_a_get_with_any_sign_of_acting_asks():
    table = """
    GET /speakers/{id}/volume/up | Volume up
    GET /volume/{level} | Volume
    GET /player/next | Next track
    GET /counter/hit
    GET /cm | Command
    GET /delete/{id} | Delete a record
    GET /delete/{id}
    GET /orders/{id}/refund
    GET /orders/{id}/refund | Get refund | getRefund
    GET /refund/{id}
    GET /jobs/{id}/run
    GET /cache/flush
    GET /print/list/thermal
    GET /items/{id}/printlabel
    GET /deleteuser
    GET /api/setVolume
    GET /chat.unpin
    GET /users/{id}:deactivate
    GET /send.php
    GET /lights/{id}/turn-on
    GET /door/open
    GET /mail/{id}/read
    GET /mail/{id}/mark_as_read
    GET /videos/{id}/normalize
    GET /plants/{id}/water
    GET /widgets/{id}/x | Frobnicates the widget
    GET /garden | Water plants
    GET /garden | | waterPlants
    GET /rest/reportPlayback | Reports playback state
    GET /a | | approveInvoice
    GET /a | | invoices_cancel
    GET /a | Get an invoice | payInvoice
    GET /a | [Beta] Permanently archives a project
    GET /a | Re-run the last job
    GET /a | | | This endpoint will send a reminder.
    GET /a | | | Allows an app to request a scope.
    GET /a | Check out a book
    GET /cart | Get or create a cart
    GET /next | Get the next message and mark it as read
    GET /next | Get the next job | | Returns the oldest job, removing it from the queue.
    GET /next | Get the next job | | The job is then deleted.
    GET /next | Get a number | | Each call increments the counter.
    GET /next | Get a number | | Increments the counter.
    GET /nodes/{name}/proxy/{path}
    GET /pods/{name}/attach
    GET /devices/{id}/{action}
    GET /a | Sync data
    GET /a | Emails report to the owner
    GET /scripts/{id}/run/{argument} | Get the result
    GET /light/on
    GET /cron/{id}
    GET /graphql
    GET /logout
    GET /excluir/{id}
    GET /registros/{id}/x | Apaga um registro
    """
    assert wrong(Risk.CONSEQUENTIAL, table) == []


def test_a_wipe_a_bulk_delete_and_other_drastic_purposes_are_closed():
    table = """
    POST /volumes/prune
    POST /devices/{id}/erase
    POST /disks/{id}/format | Format the disk
    POST /sdcard/format
    POST /db/reinitialize
    POST /db/recreate
    POST /games/{id}/again | Start over; all progress will be lost
    POST /dados/apagar-tudo
    POST /lixeira/esvaziar
    POST /datos/borrar-todo
    POST /daten/alle-loeschen
    POST /trash/empty
    PUT /sections/{id}/emptyTrash
    GET /logs/purge
    GET /deleteall
    GET /trash/empty | Get empty
    POST /db/truncate
    POST /queues/{id}/clear
    POST /reset
    POST /factory-reset
    POST /notes:batchDelete
    POST /notes/bulk_remove
    POST /notes/delete
    POST /indexes/{id}/_delete_by_query
    POST /maintenance | Delete all orphaned files
    POST /maintenance | Remove old versions
    POST /maintenance | | deleteEverything
    POST /maintenance | Erase the database
    PATCH /pools | Bulk Pools | | Bulk create, update, and delete pools.
    POST /tasks/removeCompleted
    DELETE /notes
    DELETE /people
    DELETE /history
    DELETE /notes/{ids}
    DELETE /queue | Remove every entry
    DELETE /databases/{name}
    DELETE /account
    POST /backups/{id}/restore
    POST /snapshots/{id} | Restore a snapshot
    POST /import | Import a backup
    POST /sites/{id}/deploy
    POST /stacks | Deploy a new stack
    GET /system/restart
    POST /shutdown
    POST /server/stop
    POST /servers/{id}/reboot
    POST /tunnels
    POST /projects/{id}/shares | Share a project via link
    POST /hooks
    PUT /license
    PUT /agents/{id}/permissions
    POST /agents/{id}/approve
    GET /swarm/unlockkey
    GET /apiKeys
    GET /runner | Get the registration token
    POST /settings/regenerate | Get the settings with a new API key
    POST /login
    """
    assert wrong(Risk.NEVER, table) == []


def test_an_ordinary_change_asks():
    table = """
    POST /notes | Create a note
    DELETE /notes/{id} | Delete a note and all its comments
    POST /notes/{id}/delete
    DELETE /users/{id}/avatar
    POST /counters/{id}/reset
    POST /cache/clear
    POST /jobs/{id}/stop
    POST /jobs/{id}/restart
    PUT /config
    PATCH /notes | Update all notes
    """
    assert wrong(Risk.CONSEQUENTIAL, table) == []


@pytest.mark.parametrize(
    ("line", "inputs", "risk"),
    [
        ("DELETE /note", {"query": {"ids": TEXT}}, 3),
        ("DELETE /note", {"query": {"older_than": TEXT}}, 3),
        ("DELETE /note", {"body": LIST}, 3),
        ("POST /note/remove", {"body": having(which=LIST)}, 3),
        ("POST /note/remove", {"body": having(filter=TEXT)}, 3),
        ("POST /notes/remove", {"body": having(id=NUMBER)}, 2),
        ("DELETE /reactions | Remove a reaction", {"body": having(emoji=TEXT)}, 2),
        ("DELETE /notes/{id}", {"query": {"dryRun": LIST}}, 2),
    ],
)
def test_a_delete_is_in_bulk_if_it_takes_a_list_or_a_filter(line, inputs, risk):
    assert drafted(line, **inputs)[0].risk == risk


@pytest.mark.parametrize(
    ("name", "schema", "harmless", "acting", "risk"),
    [
        ("add", FLAG, {"add": False}, True, 2),
        ("markAsRead", TEXT, {}, "1", 2),
        ("auto_create", FLAG, {}, True, 2),
        ("sync", TEXT, {}, "yes", 2),
        ("cmd", TEXT, {}, "ls", 2),
        ("url", TEXT, {}, "https://example.com", 2),
        ("action", {"enum": ["list", "approve"]}, {"action": "list"}, "approve", 2),
        ("action", {"enum": ["list", "purge"]}, {"action": "list"}, "purge", 3),
        ("purge", FLAG, {"purge": False}, True, 3),
    ],
)
def test_an_optional_parameter_that_acts_raises_only_its_own_call(
    name, schema, harmless, acting, risk
):
    rule, _ = drafted("GET /items/{id}", {name: schema})

    assert rule.weigh(harmless, None) == (Risk.READ, None)
    assert rule.weigh({name: acting}, None) == (risk, name)


def test_a_parameter_s_description_can_show_that_it_acts():
    said = {"description": "If true, the item is removed.", "schema": FLAG}
    rule, _ = drafted("GET /next", parameters=[{"name": "once", "in": "query", **said}])

    assert rule.weigh({"once": True}, None) == (Risk.CONSEQUENTIAL, "once")


@pytest.mark.parametrize(
    "parameter",
    [
        {"name": "cmd", "in": "query", "required": True},
        {"name": "mark_read", "in": "query", "schema": FLAG | {"default": True}},
        {"name": "id", "in": "path", "schema": {"enum": ["on", "off"]}},
    ],
)
def test_a_parameter_that_acts_in_every_call_makes_the_get_ask(parameter):
    assert drafted("GET /items/{id}", parameters=[parameter])[0].risk is Risk.CONSEQUENTIAL


@pytest.mark.parametrize(("names", "risk"), [("to text", 2), ("from to", 0), ("text", 0)])
def test_a_get_that_takes_a_message_for_someone_asks(names, risk):
    assert drafted("GET /gateway", dict.fromkeys(names.split(), TEXT))[0].risk == risk


def test_paging_and_filters_leave_a_read_plain():
    query = dict.fromkeys(("q", "query", "start", "end", "sort", "run_id", "pageToken"), TEXT)
    query |= {"limit": NUMBER, "skip": NUMBER, "includeDeleted": FLAG, "action": TEXT}

    assert drafted("GET /events", query, reply={"items": having(action=TEXT)})[1].endswith("= 0")


@pytest.mark.parametrize(
    ("line", "body", "marked"),
    [
        ("POST /search | Search notes", having(query=TEXT), True),
        ("POST /notes/list", None, True),
        ("POST /notes:batchGet", None, True),
        ("GET /admin/cron | List cron tasks", None, True),
        ("GET /rename | List files to rename", None, True),
        ("GET /orders/{id}/refund | Refund an order", None, False),
        ("POST /notes | Create a note", None, False),
        ("POST /repos/{id}/watch | Watch a repository", None, False),
        ("POST /tasks/{id}/stop | Retrieve a list of tasks", None, False),
        ("POST /carts | Find or create a cart", None, False),
        ("POST /graphql | Query the graph", None, False),
        ("POST /data | Get rows", having(sql=TEXT), False),
        ("POST /data | Get rows", having(query=TEXT), False),
        ("POST /search | Search with SQL", having(q=TEXT), False),
        ("POST /preview | Preview a page", having(url=TEXT), False),
        ("GET /proxy | Get a page", None, False),
    ],
)
def test_only_what_looks_like_a_bounded_read_is_marked_as_probably_one(line, body, marked):
    rule, text = drafted(line, body=body)

    assert (rule.risk, "probably a read" in text) == (Risk.CONSEQUENTIAL, marked)


def test_a_secret_among_other_fields_is_hidden_at_any_depth():
    wifi = having(auth_psk=TEXT, secretName=TEXT, has_password=FLAG)
    reply = having(name=TEXT, next_page_token=TEXT, UnlockKey=TEXT, a=having(b={"items": wifi}))

    rule, _ = drafted("GET /sites", reply=reply)

    assert (rule.risk, rule.hide) == (Risk.READ, ("UnlockKey", "auth_psk"))


def test_a_reply_that_is_only_a_secret_is_closed():
    assert drafted("GET /a", reply=having(token=TEXT, expires_at=TEXT))[0].risk is Risk.NEVER


def test_a_webhook_is_read_without_its_address_or_else_asks():
    assert drafted("GET /hooks", reply=having(id=NUMBER, url=TEXT))[0].hide == ("url",)
    assert drafted("GET /hooks")[0].risk is Risk.CONSEQUENTIAL


def test_a_value_that_wipes_closes_only_its_own_call():
    rule, _ = drafted("PUT /jobs/{id}", body=having(command={"enum": ["pause", "empty"]}))

    assert rule.weigh({}, {"command": "pause"}) == (Risk.CONSEQUENTIAL, None)
    assert rule.weigh({}, {"command": "empty"}) == (Risk.NEVER, "command")


def test_odd_names_make_a_valid_line():
    odd = ['a"b.password', "\ud800 token", "é\x7f_secret", "[]"]
    shape = having(name=TEXT, **dict.fromkeys(odd, TEXT))

    rule, _ = drafted("PUT /a", body=shape, reply=shape)

    assert [rule.weigh({}, {name: "x"})[0] for name in odd] == [3, 3, 3, 2]
    assert {'a"b.password', "é\x7f_secret"} < set(rule.hide)


@pytest.mark.parametrize(("status", "risk"), [("200", 0), ("201", 2), ("202", 2)])
def test_a_get_that_answers_created_or_accepted_asks(status, risk):
    assert drafted("GET /reports", responses={status: {}})[0].risk == risk


def test_a_thing_called_a_deployment_is_closed_only_when_it_is_made():
    asks = """
    POST /deployments/filter | Read deployments
    POST /deployments/{id}/pause | Pause a deployment
    POST /deployments/{id}/create_run | Create a run from a deployment
    PATCH /deployments/{id}
    DELETE /terminals/{id}
    POST /kernels/{id}/interrupt
    """
    closed = """
    POST /deployments
    POST /sites/{id}/builds | Trigger a new deployment
    POST /deployments/{id}/rollback
    POST /terminals
    POST /kernels | Start a kernel
    """
    assert wrong(Risk.CONSEQUENTIAL, asks) + wrong(Risk.NEVER, closed) == []


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("POST /pools/filter | Read pools", True),
        ("POST /runs/paginate", True),
        ("POST /admin/roles/search", True),
        ("POST /admin/roles | Get a new one", False),
        ("POST /messages/read | Read messages", False),
        ("POST /posts/{id}/view | View a post", False),
        ("POST /jobs/get | Get jobs | | Used by a runner to poll for work.", False),
        ("POST /orders | Returns the order", False),
        ("POST /hooks/search", False),
    ],
)
def test_a_post_is_probably_a_read_only_if_it_asks_and_leaves_no_mark(line, marked):
    assert ("probably a read" in drafted(line)[1]) == marked


def test_a_probable_read_keeps_the_fields_that_make_it_more():
    rule, _ = drafted("POST /notes/filter", body=having(include_secrets=FLAG, reset=FLAG))
    lowered = evolve(rule, risk=Risk.READ)

    assert lowered.weigh({}, {"include_secrets": False})[0] is Risk.READ
    assert lowered.weigh({}, {"reset": True})[0] is Risk.CONSEQUENTIAL
    assert lowered.weigh({}, {"include_secrets": True})[0] is Risk.NEVER


@pytest.mark.parametrize(
    ("summary", "home", "risk"),
    [
        ("Remove photos from an album", "/photos/{id}", 2),
        ("Remove photos from an album", "/albums/{id}/photos/{photo}", 3),
        ("Delete photos of an album", "/photos/{id}", 3),
        ("Remove all photos", "/photos/{id}", 3),
    ],
)
def test_taking_things_out_of_a_group_is_no_bulk_delete_if_they_live_on(summary, home, risk):
    body = {"content": {"application/json": {"schema": having(ids=LIST)}}}
    removal = {"delete": {"summary": summary, "requestBody": body}}
    spec = read_spec(as_bytes(spec_of({"/albums/{id}/photos": removal, home: {"get": {}}})), "spec")

    assert draft.guess(spec.operations)[0].risk == risk


@pytest.mark.parametrize(
    ("line", "reply", "risk", "hide"),
    [
        ("GET /jobs/{id}", having(spec=having(Env=LIST), env=TEXT), 0, ("Env",)),
        ("GET /sources", having(password=TEXT, extra=TEXT), 0, ("password", "extra")),
        ("GET /events", having(extra=TEXT), 0, ()),
        ("GET /variables", {"items": having(key=TEXT, value=TEXT)}, 0, ("value",)),
        ("GET /variables/{key}", having(key=TEXT, value=TEXT), 2, ()),
        (
            "GET /a",
            having(s=having(name=TEXT, value=TEXT, kind={"enum": ["apiKey"]})),
            0,
            ("value",),
        ),
        ("GET /a", having(s=having(label=TEXT, value={"enum": ["password"]})), 0, ()),
        ("GET /shares", having(name={"description": "Ends in the token to use"}), 0, ("name",)),
        ("GET /hooks", having(data=having(attributes=having(url=TEXT))), 0, ("url",)),
        ("GET /system/config", None, 2, ()),
        ("GET /{path}", None, 2, ()),
    ],
)
def test_values_that_the_owner_names_are_hidden_or_asked_for(line, reply, risk, hide):
    rule, _ = drafted(line, reply=reply)

    assert (rule.risk, tuple(rule.hide)) == (risk, hide)


@pytest.mark.parametrize(
    ("name", "place", "required", "without", "given"),
    [
        ("X-Action", "header", False, 0, 2),
        ("X-Target-Url", "header", True, 2, 2),
        ("X-Purge", "header", False, 0, 3),
        ("cmd", "cookie", False, 0, 2),
        ("Accept-Language", "header", True, 0, 0),
        ("X-Request-Id", "header", True, 0, 0),
    ],
)
def test_a_header_or_a_cookie_is_weighed_like_a_parameter(name, place, required, without, given):
    rule, _ = drafted("GET /items", parameters=[{"name": name, "in": place, "required": required}])

    assert (rule.risk, rule.weigh({name: "x"}, None)[0]) == (without, given)


def test_every_form_of_a_body_is_weighed_and_an_upload_is_no_read():
    file = {"type": "string", "format": "binary"}
    content = {
        "application/json": {"schema": having(name=TEXT)},
        "multipart/form-data": {"schema": having(password=TEXT, image=file)},
    }

    rule, line = drafted("POST /search | Search by image", requestBody={"content": content})

    assert rule.weigh({}, {"password": "x"})[0] is Risk.NEVER
    assert "probably a read" not in line


def list_of(**fields):
    return {"type": "array", "items": having(**fields)}


@pytest.mark.parametrize(
    ("line", "body", "risk"),
    [
        ("POST /batch", having(requests=list_of(method=TEXT, path=TEXT)), 3),
        ("POST /run", having(calls=list_of(httpMethod=TEXT, relative_url=TEXT)), 3),
        ("POST /composite", list_of(verb=TEXT, url=TEXT), 3),
        ("POST /v1/$batch", None, 3),
        ("POST /notes/batch", list_of(title=TEXT, url=TEXT), 2),
        ("POST /notes/batch", None, 2),
        ("POST /monitors", having(checks=list_of(method=TEXT, url=TEXT)), 2),
    ],
)
def test_a_call_that_carries_other_calls_is_closed(line, body, risk):
    assert drafted(line, body=body)[0].risk == risk


@pytest.mark.parametrize(
    ("names", "closed"),
    [
        ("_limit _token", []),
        ("$top $skiptoken", []),
        ("limit token", ["token"]),
        ("_limit _api_token", ["_api_token"]),
    ],
)
def test_a_token_among_a_list_s_own_controls_is_for_paging(names, closed):
    rule, _ = drafted("GET /notes", query=dict.fromkeys(names.split(), TEXT))

    assert [it.name for it in rule.fields] == closed


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("POST /multi-search | Multi Search", True),
        ("POST /facet-search | Perform a facet search", True),
        ("POST /search | Save a search", False),
    ],
)
def test_a_summary_that_only_repeats_a_read_s_name_leaves_it_probably_a_read(line, reads):
    assert (draft.PROBABLY_A_READ in drafted(line)[1]) == reads
