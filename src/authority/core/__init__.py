"""The trust core: `decide` and `apply`, with no clock, disk, network or random source."""
