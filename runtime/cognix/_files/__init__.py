"""Takes files in: tells their kind, finds their text, and keeps secrets out of both."""
