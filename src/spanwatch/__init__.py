"""Structural health monitoring: tell whether a bridge, building or tunnel is damaged, where, and how badly."""

import lazy_loader

__version__ = "0.1.0.dev0"

# The public names are listed in __init__.pyi. They load on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
