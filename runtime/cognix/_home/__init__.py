"""The owner's folders and what lies in them: the config, the service's lock and its login entry."""
