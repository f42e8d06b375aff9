"""Runs a brain: the process, the conversation with it, and the actor that keeps it warm."""
