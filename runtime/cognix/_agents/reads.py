"""Decides whether an agent's read takes a card, and what its search must leave out."""

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import evolve, frozen

from cognix._model.json_values import storable
from cognix.plugin import Reading, is_private
from cognix.plugin._private_files import private_within


@frozen
class ReadRules:
    """For one run. The methods block."""

    folder: Path
    env: Mapping[str, str]
    guards: Callable[[Reading], bool]

    def takes_a_card(self, reading: Reading) -> bool:
        named, real = self.folder / reading.path, self._real(reading)
        if any(
            self.guards(evolve(reading, path=str(path))) for path in (os.path.normpath(named), real)
        ):
            return True
        with contextlib.suppress(OSError):
            if real.is_dir() and not reading.search:  # a listing shows only names
                return not real.is_relative_to(self.folder)
        return is_private(named, self.folder, self.env)

    def skipped(self, search: Reading) -> list[str]:
        """The paths, from the folder that is searched, that the search may not show.

        The owner's consent to search an ignored folder covers its ignored files, but not the
        secret-like ones. A search that starts outside the folder leaves out only the folder's.
        """
        scope = self._real(search)
        if scope in self.folder.parents:
            inner = self.folder.relative_to(scope)
            return [str(inner / path) for path in self.skipped(Reading(str(self.folder)))]
        if not (scope.is_dir() and scope.is_relative_to(self.folder)):
            return []
        guarded = self.guards(Reading(str(scope), search=True))
        return list(
            private_within(
                scope,
                self.env,
                ignored=not is_private(scope, self.folder, self.env),
                also=lambda path: not guarded and self.guards(Reading(str(path))),
            )
        )

    def followed(self, reading: Reading) -> Reading:
        """With the path that its links lead to, which is the one for a card to name."""
        return evolve(reading, path=str(self._real(reading)))

    def _real(self, reading: Reading) -> Path:
        named = os.path.normpath(self.folder / reading.path).replace("\0", "")
        return Path(os.path.realpath(storable(named)))
