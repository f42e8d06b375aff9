"""A model that follows a script, for the probe and for the test kit."""
