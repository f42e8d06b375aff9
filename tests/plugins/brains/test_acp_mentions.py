import pytest

from cognix.plugin.acp import AcpWire
from tests.support.acp import session


def defuse(prompt):
    [sent] = AcpWire(session(), instructed=True, defuse_mentions=True).prompt(prompt)
    return sent.frame["params"]["prompt"][0]["text"]


@pytest.mark.parametrize(
    "prompt",
    [
        "@/etc/hosts",
        "see @~/notes",
        "see\n@../../token",
        "(@'/a b')",
        '@"/a b"',
        "@ /after/a/space",
        "@a/../../token",
        "@a\x1c/../../token",
        "@@/twice",
        "@file:///token",
        "é@/token",
        "@",
    ],
)
def test_a_mention_that_could_leave_the_working_folder_is_defused(prompt):
    assert defuse(prompt) == prompt.replace("@", "\N{FULLWIDTH COMMERCIAL AT}")


@pytest.mark.parametrize("prompt", ["ann@example.com", "ask @ann.", "install `@types/node` now"])
def test_addresses_and_plain_names_stay_as_typed(prompt):
    assert defuse(prompt) == prompt
