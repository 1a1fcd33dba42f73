"""Decides and applies orders and the venue's reports."""
