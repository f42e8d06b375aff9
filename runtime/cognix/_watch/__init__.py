"""The watch engine: what the owner asked to be told, decided by code and never by a model."""
