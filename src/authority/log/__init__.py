"""Keys, envelopes and signed lines: where bytes become trusted, or do not. No database."""
