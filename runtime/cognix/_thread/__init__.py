"""The one pinned thread: the turn as a pure machine, and the actor that carries it out."""
