"""All that is stored or signed. A change here belongs to an edition of the rules."""
