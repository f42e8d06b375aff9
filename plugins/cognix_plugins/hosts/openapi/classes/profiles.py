"""The classes files that ship for known apps, and which of them fits a spec."""

from collections.abc import Mapping

from attrs import asdict, frozen

from ..spec.operations import Operation, Spec
from .facts import About
from .rules import Rule, classify, identity_of, read_profile
from .shipping import shipped


@frozen(kw_only=True)
class Profile(About):
    name: str

    def rules(self, spec: Spec) -> Mapping[Operation, Rule]:
        """The rule of each operation that the profile has a line for."""
        path = shipped()[self.name]
        return classify(spec, path.read_bytes(), path).rules


def named(name: str) -> Profile:
    return Profile(name=name, **asdict(read_profile(name).about, recurse=False))


def pick(spec: Spec) -> Profile | None:
    """The profile of the app that a spec describes, told by the operations that it has."""
    offered = {operation.identity for operation in spec.operations}
    for profile in map(named, shipped()):
        if profile.recognise and offered >= {identity_of(it) for it in profile.recognise}:
            return profile
    return None
