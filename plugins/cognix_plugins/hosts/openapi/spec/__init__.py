"""An OpenAPI file as records: its operations, their schemas and their words."""
