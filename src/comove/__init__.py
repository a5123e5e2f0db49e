"""comove finds what moves stocks together: lasting factors, networks of peers, and shocks."""

import lazy_loader as _lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so ``import comove`` costs next to nothing.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
