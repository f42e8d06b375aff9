"""`cognix.db`: one module for each table, over one writer and one log of events."""
