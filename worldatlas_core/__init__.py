"""Score generated videos for motion, stability and camera control.

The names in `__init__.pyi` and in `worldatlas_core.testing` are the whole public interface.
"""

import lazy_loader

# Plugins and `worldatlas --help` import this module, so each name loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
