"""Tells the owners what happens in an account, and audits its log as it grows."""
