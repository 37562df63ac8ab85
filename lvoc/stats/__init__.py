"""Mixed regressions, the hierarchical diffusion model and Bayes factors.

Names load on first use, so that a regression never waits for the sampler's compiler.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
