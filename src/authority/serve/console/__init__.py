"""The console: a web page that shows an account as one key sees it, and signs with that key."""
