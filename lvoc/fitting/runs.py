from lvoc.models.model import Run as Run
from lvoc.models.runs import runs_of as runs_of
