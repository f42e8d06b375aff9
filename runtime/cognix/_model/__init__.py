"""Records, text and secrets. Every other layer builds on this one, which does no I/O."""
