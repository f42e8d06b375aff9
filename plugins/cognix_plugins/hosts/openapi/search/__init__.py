"""`api_search`: finds operations by the words of a plain request."""
