"""Alpaca's trading API in front of one key. It keeps nothing: each answer is read from the gate."""
