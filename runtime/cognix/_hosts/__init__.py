"""The apps that Cognix lives beside, and the tools that are on offer."""
