"""What a coding agent is told in the middle of a run."""


def as_message(text: str) -> str:
    """It starts with words of ours: a CLI acts on a leading `/command` before any model does."""
    return f"A new message:\n{text}"
