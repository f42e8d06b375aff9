"""The plugins that ship with Cognix. They load through entry points and are not a public API."""
