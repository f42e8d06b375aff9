"""The gate: every tool call passes here, and its class alone decides what happens."""
