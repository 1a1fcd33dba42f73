"""Where the signed lines are kept: the eventsourcing recorders, on SQLite or PostgreSQL."""
