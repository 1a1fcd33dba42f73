"""What an auditor does with a log or a trade file."""
