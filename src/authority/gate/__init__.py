"""The shell around core, log and store: the one place where an account changes."""
