"""Questions about an account, and answers cut down to what the reader may observe."""

import lazy_loader

# These load on first use, so that a command which reads nothing starts sooner.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
