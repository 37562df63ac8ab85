"""Read trials from our own exports or from anybody's spreadsheet, as one checked trial table."""

from lvoc.task.reading.trials import TrialSource, as_trial_table, read_trials

__all__ = ["TrialSource", "as_trial_table", "read_trials"]
