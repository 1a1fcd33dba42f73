"""Questions about an account, and answers cut down to what the reader may observe."""
