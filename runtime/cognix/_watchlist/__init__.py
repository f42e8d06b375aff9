"""The owner's watches, reminders and automations, and how their times are read."""
