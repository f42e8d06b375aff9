"""`cognix demo`: the practice app with a page of its own, and the drawer inside that."""
