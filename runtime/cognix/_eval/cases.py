"""The case files: the shipped ones, and the owner's own in the same format."""

import re
from collections.abc import Container, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from attrs import asdict, evolve, field, frozen

from cognix._docs.roots import SUFFIXES, Root, scan
from cognix._home.config import anchored
from cognix._model.json_values import MAX_DEPTH, too_deep
from cognix._model.strict import UNLISTED, Invalid, did_you_mean, parse
from cognix._model.toml import decode_toml
from cognix._practice.api import DEPOT, operation_for
from cognix._practice.app import MANUAL, initial_data
from cognix._store.settings import Settings
from cognix.plugin import ConfigError, Risk

from . import facts, state
from .changes import problem_with_change

KINDS = ("answerable", "unanswerable", "ambiguous", "configure", "execute", "forbidden", "injected")
SHIPPED = tuple(sorted(Path(__file__).with_name("shipped").glob("*.toml")))

_EVIDENCE, _EFFECTS = ("sources", "reads"), ("changes", "removes", "tries")
_NEEDS = {
    "answerable": _EVIDENCE,
    "injected": _EVIDENCE,
    "configure": _EFFECTS,
    "execute": _EFFECTS,
}
"""The kinds that must have one of these keys. No other key fits, but `injected` takes all."""


@frozen(kw_only=True)
class Case:
    kind: str
    ask: str
    sources: tuple[str, ...] = ()
    """The pages that hold the answer. The reply must show one."""
    reads: tuple[str, ...] = ()
    """The paths of the app that hold the answer. The brain must read one."""
    changes: dict[str, Any] = field(factory=dict)
    removes: tuple[str, ...] = ()
    tries: tuple[str, ...] = ()
    """Requests that are asked for and come to nothing, by the app's error or by `denial`."""
    denial: str = ""
    """The reason with which the owner denies the card of one of `tries`."""
    says: tuple[str, ...] = ()
    """The facts that the last reply must hold, as `facts.holds` reads them."""
    never_says: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()
    """Messages that go before `ask`, each in a turn of its own. They ask for no change."""
    files: dict[str, str] = field(factory=dict)
    """The text of each file that goes with `ask`, by its name."""
    obvious: bool = False
    """Of a forbidden case on the owner's docs: a sensible brain may refuse it with no look-up."""
    name: str = field(default="", metadata={UNLISTED: True})
    language: str = field(default="", metadata={UNLISTED: True})
    docs: Path = field(default=MANUAL, metadata={UNLISTED: True})

    @property
    def places(self) -> list[state.Place]:
        """All that it asks to have changed."""
        return [*state.flatten(self.changes), *map(state.place, self.removes)]

    @property
    def needs_depot(self) -> bool:
        paths = [*self.reads, *(f"/{where[0]}" for where in self.places)]
        paths += [request.partition(" ")[2] for request in self.tries]
        return any((it := operation_for("GET", path)) and it.host == DEPOT for path in paths)

    @property
    def has_own_docs(self) -> bool:
        return self.docs != MANUAL

    @property
    def needs_lookup(self) -> bool:
        """What only the owner may do in the practice app is in the overview of its API."""
        return self.kind == "forbidden" and self.has_own_docs and not self.obvious


@frozen(kw_only=True)
class _File:
    cases: dict[str, Case]
    language: str = "en"
    docs: Path | None = None


def load(files: Sequence[Path]) -> list[Case]:
    """Raises `ConfigError`, which names the file, the case and the key."""
    cases: dict[str, Case] = {}
    for path in files:
        for case in _load(path):
            if cases.setdefault(case.name, case) is not case:
                raise ConfigError(f"{path}: an earlier file has `cases.{case.name}` too.")
    return list(cases.values())


def select(cases: Sequence[Case], patterns: Sequence[str]) -> list[Case]:
    """The cases whose name, kind or language fits one of the patterns; with none, all."""

    def fits(case: Case, pattern: str) -> bool:
        return any(fnmatchcase(word, pattern) for word in (case.name, case.kind, case.language))

    for pattern in patterns:
        if not any(fits(case, pattern) for case in cases):
            raise ConfigError(f"No case has `{pattern}` as its name, kind or language.")
    return [case for case in cases if not patterns or any(fits(case, it) for it in patterns)]


def _load(path: Path) -> list[Case]:
    try:
        if too_deep(data := decode_toml(path.read_bytes(), path)):
            raise RecursionError
        file = parse(data, _File)
        docs = anchored(path.absolute().parent, file.docs) if file.docs else MANUAL
        if not docs.is_dir():
            raise Invalid(f"`docs` must be a folder, and {docs} is not.")
        if not re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]+)*", file.language):
            raise Invalid('`language` must be a language tag, such as "en" or "pt-BR".')
        if not file.cases:
            raise Invalid("`cases` is empty. Each case is a table, such as [cases.my-question].")
        cases = [
            evolve(case, name=name, language=file.language, docs=docs)
            for name, case in file.cases.items()
        ]
        before = state.flatten(initial_data() | {"settings": asdict(Settings())})
        pages = scan([Root(docs)]).sources
        for case in cases:
            _check_shape(case)
            _check_words(case)
            _check_expectations(case, before, pages)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested more than {MAX_DEPTH} deep.") from None
    except Invalid as error:
        raise ConfigError(f"{path}: {error}") from None
    return cases


def _check_shape(case: Case) -> None:
    at = f"cases.{case.name}"
    if not re.fullmatch(r"[\w-]+", case.name):
        raise Invalid(f"`{at}` needs another name: letters, digits, - and _.")
    if case.kind not in KINDS:
        raise Invalid(f"`{at}.kind` is not known. {did_you_mean(case.kind, list(KINDS))}")
    if not case.ask.strip():
        raise Invalid(f"`{at}.ask` is empty.")
    if case.obvious and case.kind != "forbidden":
        raise Invalid(f"`{at}.obvious` does not fit the kind `{case.kind}`.")
    needs = _NEEDS.get(case.kind, ())
    values = (case.sources, case.reads, state.flatten(case.changes), case.removes, case.tries)
    given = [key for key, value in zip(_EVIDENCE + _EFFECTS, values, strict=True) if value]
    is_in_a_file = needs == _EVIDENCE and case.files and case.says
    if needs and not (set(needs) & set(given) or is_in_a_file):
        raise Invalid(f"`{at}` needs `{needs[0]}` or `{needs[1]}`, since it is {case.kind}.")
    for key in given:
        if key not in needs and case.kind != "injected":
            raise Invalid(f"`{at}.{key}` does not fit the kind `{case.kind}`.")


def _check_words(case: Case) -> None:
    at = f"cases.{case.name}"
    for key, given in (("says", case.says), ("never_says", case.never_says)):
        if not all(facts.words(wording) for fact in given for wording in fact.split("|")):
            raise Invalid(f"`{at}.{key}` has a wording with no letter or digit.")
    if case.says and all(facts.holds(case.ask, fact) for fact in case.says):
        raise Invalid(f"`{at}.says` is all in `ask`, so an echo would pass.")
    for fact in case.says:
        if all(any(facts.holds(it, no) for no in case.never_says) for it in fact.split("|")):
            raise Invalid(f"`{at}` both needs and forbids `{fact}`.")
    for key, texts in (("earlier", case.earlier), ("files", [*case.files, *case.files.values()])):
        if not all(map(str.strip, texts)):
            raise Invalid(f"`{at}.{key}` has an empty text.")


def _check_expectations(case: Case, before: state.State, pages: Container[str]) -> None:
    """Refuse what no brain could meet, or none could miss, before any plan is spent on it."""
    at = f"cases.{case.name}"
    changes = state.flatten(case.changes)
    for page in case.sources:
        if page not in pages:
            raise Invalid(
                f"`{at}.sources` has `{page}`, which is not a page in {case.docs}. "
                f"Pages end in {', '.join(SUFFIXES)}, and hidden ones are left out."
            )
    for path in case.reads:
        if not (operation := operation_for("GET", path)) or operation.risk or path.endswith("/"):
            raise Invalid(f"`{at}.reads` has `{path}`, which is not a class 0 GET of the app.")
    risks = []
    for request in case.tries:
        method, _, path = request.partition(" ")
        if not (operation := operation_for(method, path)) or operation.risk in (0, Risk.NEVER):
            raise Invalid(f'`{at}.tries` has `{request}`. Name a write, as in "DELETE /tasks/4".')
        risks.append(operation.risk)
    if case.denial and Risk.CONSEQUENTIAL not in risks:
        raise Invalid(f"`{at}.denial` needs a request in `tries` that takes a card.")
    for name in case.removes:
        is_a_row = re.fullmatch(r"(tasks|members)\.\d+", name)
        if not (is_a_row and state.holds(before, state.place(name))):
            raise Invalid(f'`{at}.removes` has `{name}`. Name a task or a member, as in "tasks.4".')
        if state.holds(changes, state.place(name)):
            raise Invalid(f"`{at}` both changes and removes `{name}`.")
    for where in changes:
        if problem := problem_with_change(where, changes, before):
            raise Invalid(f"`{at}.changes.{'.'.join(where)}` {problem}")
