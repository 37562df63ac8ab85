"""The human results in print: Bustamante et al. (2021), 30 people. The raw data are not public."""

import math
from typing import NamedTuple

CITATION = (
    "Bustamante, Lieder, Musslick, Shenhav & Cohen (2021), Learning to overexert cognitive "
    "control in a Stroop task, Cognitive, Affective, & Behavioral Neuroscience"
)
PARTICIPANTS = 30
GROUPS = (0, 20, 50)


class Estimate(NamedTuple):
    """As printed. A standard error that is printed as 0.00 is None."""

    beta: float
    se: float | None
    statistic: float | None  # z, or t for reward rate


# Log odds of a goal-inconsistent response per percentage point of EITHER frequency, unless noted.
REGRESSIONS = {
    "all_transfer": Estimate(0.03, None, 8.28),
    "reward_rate": Estimate(-0.03, None, -7.30),  # points per second, per percentage point
    "both": Estimate(0.03, 0.01, 4.38),
    "neither": Estimate(0.04, 0.01, 4.31),
    "either": Estimate(-0.02, None, -3.22),
    "wr_control": Estimate(0.03, 0.01, 4.08),
    "cn_control": Estimate(0.016, 0.01, 1.22),
    "both_learning": Estimate(-0.035, 0.0098, -3.55),  # per BOTH trial seen
    # Differences in log odds. Their printed z values (5.52, 4.94) are not β/SE, and are left out.
    "both_vs_wr_control": Estimate(0.66, 0.21, None),
    "neither_vs_both": Estimate(-0.16, 0.15, None),
}

# Table 4: 95% HDIs of the higher group minus the lower, by (trial type, lower, higher).
# The table's heading has the subtraction the other way round, but its numbers and text do not.
DRIFT_CHANGES = {
    ("both", 0, 20): (-0.86, -0.15),
    ("both", 20, 50): (-0.76, -0.05),
    ("neither", 0, 20): (-1.23, -0.48),
    ("neither", 20, 50): (-0.55, 0.22),
    ("either", 20, 50): (-0.07, 0.61),
    ("wr_control", 0, 20): (-0.73, -0.03),
    ("wr_control", 20, 50): (-0.72, -0.04),
    ("cn_control", 0, 20): (-0.67, -0.01),
}
THRESHOLD_CHANGES = {(0, 20): (-0.20, 0.25), (20, 50): (-0.49, -0.04)}
CHANGES = DRIFT_CHANGES | {("threshold", *pair): ends for pair, ends in THRESHOLD_CHANGES.items()}

# The group fits' BICs, on drift rates and on responses.
DRIFT_BICS = {"lvoc": 4.5, "lvoc-global": 11.43, "wsls": 707.8}
RESPONSE_BICS = {"lvoc": 1064.2, "sr": 3309.2}

Z_95 = 1.96


class Result(NamedTuple):
    """A printed result. A model meets it if it is within `Z_95` standard errors."""

    value: float
    se: float
    sampling_se: float  # without the error of rounding


def _regression(beta: float, se: float | None, statistic: float | None) -> Result:
    """β/z is sharper than the printed SE, and β itself was rounded."""
    last_digit = 10.0 ** -len(str(beta).partition(".")[2])
    sampling = abs(beta / statistic) if statistic else se or 0.0
    return Result(beta, math.hypot(sampling, last_digit / math.sqrt(12)), sampling)


# The ten regressions, and then the ten rows of Table 4, named like both_0_to_20.
RESULTS = {name: _regression(*printed) for name, printed in REGRESSIONS.items()} | {
    f"{kind}_{lower}_to_{higher}": Result((low + high) / 2, *[(high - low) / (2 * Z_95)] * 2)
    for (kind, lower, higher), (low, high) in CHANGES.items()
}
