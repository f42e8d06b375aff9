"""What the driver saves of a session, for tests that play the driver."""

from cognix._brains.saved import SavedSession, saved_slot
from cognix._store.context import Usage


def measure(rig, messages):
    usage = Usage(
        window=9000, messages=messages, tools=500, memory=0, skills=0, free=8500 - messages
    )
    digest = rig.runtime.brains.plan(rig.runtime.brains.catalog.require("one")).digest()
    with rig.store.transaction() as tx:
        saved_slot("one").write(tx, SavedSession(digest, "session", seen=2, usage=usage))
        tx.emit("context.changed", {})
