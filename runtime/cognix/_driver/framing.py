"""The words of ours that stand before outside text in every prompt, and in the probe's."""

OWNER_WRITES = "The owner writes:\n"
