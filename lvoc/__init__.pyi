from . import ddm as ddm
from . import figures as figures
from . import models as models
from . import paradigms as paradigms
from . import stats as stats
from .errors import InputError as InputError
from .fitting.comparison import compare as compare
from .fitting.comparison import winners as winners
from .fitting.likelihood import log_likelihood as log_likelihood
from .fitting.participants import fit as fit
from .fitting.prediction import learned_values as learned_values
from .fitting.prediction import replay as replay
from .models.model import Model as Model
from .models.parameter import Parameter as Parameter
from .models.simulation import simulate as simulate
from .reports.analysis import analyze as analyze
from .reports.power import power as power
from .reports.recovery import recover as recover
from .reports.reproductions import reproduce as reproduce
from .task.blocks import Block as Block
from .task.blocks import Stimuli as Stimuli
from .task.design import Design as Design
from .task.examples import example_design as example_design
from .task.plan import Plan as Plan
from .task.reading import read_trials as read_trials
from .task.table_design import design_of as design_of

__version__: str
