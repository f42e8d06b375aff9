"""`cognix eval`: cases, their runs against the practice app, and their grading."""
