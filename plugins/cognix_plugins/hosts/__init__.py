"""The apps that Cognix can live beside."""
