import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cognix_plugins.surfaces.voice.speakable import sentences


@pytest.mark.parametrize(
    ("markdown", "said"),
    [
        ("## Status\n- **Pump** is `off`", ["Status", "Pump is off"]),
        ("One. Two!\nThree? Four", ["One.", "Two!", "Three?", "Four"]),
        ("**Done. Really.** Yes", ["Done.", "Really.", "Yes"]),
        ("Run:\n```sh\nmake all. now\n```\nThen wait.", ["Run:", "Then wait."]),
        ("1. Run\n   ```\n   make\n   ```\n2. Wait", ["Run", "Wait"]),
        ("Code:\n\n    x = 1\n", ["Code:"]),
        ("Cut off:\n```\nrm -r", ["Cut off:"]),
        ("Type `git log --oneline. x` first.", ["Type first."]),
        ("See [the guide. Really](https://a.example/b) now.", ["See the guide. Really now."]),
        ("See https://a.example/b_c?d=1. Or www.a.example.", ["See.", "Or."]),
        ("It is up (<https://a.example>) at a.example/b now", ["It is up at now"]),
        ("![a cat](cat.png)\n\n---\n\n> Quoted", ["Quoted"]),
        ("| Name | State |\n|---|:-:|\n| Pump | off |", ["Name, State", "Pump, off"]),
        ("Dr. Silva has 3.5 GB, e.g. this one.", ["Dr. Silva has 3.5 GB, e.g. this one."]),
        ("- [x] Ready ✅\ufe0f<br>at 20 °C &amp; dry", ["Ready at 20 °C & dry"]),
        (f"Commit {'ab12' * 10} is in.", ["Commit is in."]),
        ("Olá! Está tudo bem?", ["Olá!", "Está tudo bem?"]),
        ("\ufeffOne\r\n\r\n```\r\nx\r\n```\r\nTwo", ["One", "Two"]),
        ("\ufeff```\nx\n```\nTwo", ["Two"]),
        ("... 🎉 \x1b\ud800", []),
    ],
)
def test_only_prose_is_spoken(markdown, said):
    assert sentences(markdown, final=True) == said


@pytest.mark.parametrize(
    ("so_far", "said"),
    [
        ("It is 3.", []),
        ("It is on. ", ["It is on."]),
        ("## Status\n- **Pu", ["Status"]),
        ("Steps:\n1. ", ["Steps:"]),
        ("# Done. #", ["Done."]),
        ("Type `a. b", []),
        ("See [a. b", []),
    ],
)
def test_a_sentence_is_given_as_soon_as_it_is_surely_over(so_far, said):
    assert sentences(so_far, final=False) == said


def test_an_endless_sentence_is_cut_between_words():
    said = sentences("word " * 1000, final=True)

    assert max(map(len, said)) <= 300
    assert " ".join(said).split() == ["word"] * 1000


PIECES = [*"`*_[]()#>|<.!?-\\ \n\r\t\xa0", "```", ". ", "a", "Dr", "1. ", "    ", "===", "\n\n"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "Word. ", "http://a.b"]), max_size=20).map("".join))
def test_a_longer_text_gives_the_same_first_sentences(text):
    steps = [sentences(text[:end], final=False) for end in range(len(text) + 1)]

    for earlier, later in zip(steps, [*steps[1:], sentences(text, final=True)], strict=True):
        assert later[: len(earlier)] == earlier
