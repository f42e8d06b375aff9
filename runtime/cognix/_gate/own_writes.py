"""Tells what a plan's earlier steps moved from what anyone else did. No I/O.

A thing is taken apart into records: itself, each other thing that its card rests on, and each
object with an `id` that is embedded in those, as an issue's milestone is. A record that has moved
is excused only if the plan's own steps were seen to take it from exactly there to exactly here.
"""

from collections import defaultdict
from typing import TypeAlias

from cognix.plugin import Json, Preview

from .targets import digest

_Place: TypeAlias = tuple[str, ...]


class OwnWrites:
    def __init__(self) -> None:
        self._came_from: dict[str, set[str]] = defaultdict(set)

    def learn(self, before: Json, after: Json) -> None:
        """Note what a step left, given `state_of` its target just before it and just after."""
        old = _records(before)
        for place, now in _records(after).items():
            if (was := old.get(place, now)) != now:
                self._came_from[now] |= {was, *self._came_from[was]}

    def explain(self, checked: Preview, now: Preview) -> bool:
        """Whether nothing but the plan has moved a target since it was checked."""
        old, new = _records(state_of(checked)), _records(state_of(now))
        things = [{place for place in it if len(place) == 1} for it in (old, new)]
        if checked.basis != now.basis or things[0] != things[1]:
            return False
        moved = [place for place in old if new.get(place, old[place]) != old[place]]
        if not moved:
            return bool(checked.before == now.before)
        return all(old[place] in self._came_from[new[place]] for place in moved)


def state_of(preview: Preview) -> Json:
    return preview.before if preview.subject is None else preview.subject


def _records(state: Json) -> dict[_Place, str]:
    found: dict[_Place, str] = {}

    def own_part(value: Json, place: _Place) -> Json:
        if isinstance(value, dict):
            return {name: held(item, (*place, name)) for name, item in value.items()}
        if isinstance(value, list):
            return [held(item, (*place, str(at))) for at, item in enumerate(value)]
        return value

    def held(value: Json, place: _Place) -> Json:
        if not (isinstance(value, dict) and type(value.get("id")) in (int, str)):
            return own_part(value, place)
        found[(*place, str(value["id"]))] = digest(own_part(value, place))
        return {"id": value["id"]}

    things = {"": state}
    if isinstance(state, dict):  # a key that is a path stands for another thing
        things = {name: item for name, item in state.items() if name.startswith("/")}
        things[""] = {name: item for name, item in state.items() if name not in things}
    for name, thing in things.items():
        found[name,] = digest(own_part(thing, (name,)))
    return found
