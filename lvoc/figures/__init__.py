"""One function per figure, for the admin pages, the reports and notebooks alike.

Names load on first use, so that a program that draws nothing never imports matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
