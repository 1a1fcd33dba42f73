"""Keys, envelopes, signed lines and their store: where bytes become trusted, or do not."""
