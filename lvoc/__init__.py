"""The Learned Value of Control model and the maltransfer Stroop task.

The names in `__init__.pyi` load on first use, so a web worker that needs only the design never
imports the compiler.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
