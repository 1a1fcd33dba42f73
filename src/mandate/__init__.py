"""The mandate language: text in, typed controls out."""

import lazy_loader

# The names are in __init__.pyi. They load on first use,
# so that reading compiled controls never pays for the parser.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
