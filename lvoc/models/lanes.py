from lvoc.compiled import inlined  # noqa: F401
from lvoc.models.fast.lanes import *  # noqa: F403
