"""An account as one key sees it, in this process or over HTTP."""
