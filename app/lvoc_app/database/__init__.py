"""The schema, connections, migrations and backups."""
