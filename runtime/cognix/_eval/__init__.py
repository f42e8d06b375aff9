"""`cognix eval`: cases, a practice app to run them against, and their grading."""
