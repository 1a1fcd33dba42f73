"""A signed mandate and a pre-trade gate between a trading agent and its owner's money.

The public interface is what `__all__` lists, here and in `authority.audit`, `authority.research`,
`authority.scenarios` and `authority.venues`. Every other module may change.
"""

import lazy_loader

# The names are in __init__.pyi. They load on first use,
# so that `authority --help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
