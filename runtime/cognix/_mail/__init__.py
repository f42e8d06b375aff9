"""Every actor's messages. Actors know each other only through these."""
