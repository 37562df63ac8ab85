"""The questions that a report answers, and how the tests decide each. Power counts the same."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

# "keys": the effect is there, but not beyond what learning about the keys explains.
Verdict = Literal["yes", "keys", "opposite", "not shown", "unclear", "untestable"]


class Question(NamedTuple):
    """The names of the tests that must agree before the answer is yes."""

    model: str
    means: str
    adjusted: str | None = None  # for the keys' history; it is looked at only if those two say yes

    def unadjusted(self, tests: pd.DataFrame, alpha: float) -> Verdict:
        return agreed(tests.loc[self.model], tests.loc[self.means], alpha)

    def verdict(self, tests: pd.DataFrame, alpha: float) -> Verdict:
        found = self.unadjusted(tests, alpha)
        if found == "yes" and self.adjusted and sign_of(tests.loc[self.adjusted], alpha) != 1:
            return "keys"
        return found


MALTRANSFER = Question(
    "both_vs_wr_control_slopes", "both_vs_wr_control_means", "both_vs_wr_control_adjusted"
)
GROWTH = Question("both", "both_means")
SPECIFICITY = Question("interaction", "interaction_means", "interaction_adjusted")


def sign_of(test: pd.Series | Mapping[str, float], alpha: float) -> int | None:
    """The sign of a significant estimate, 0 if it is not significant, and None without one."""
    if pd.isna(test["p"]):
        return None
    return 0 if test["p"] >= alpha else 1 if test["estimate"] > 0 else -1


def agreed(model: pd.Series, means: pd.Series, alpha: float) -> Verdict:
    """From a mixed model's test and the t test on participants' means of the same question."""
    by_model, by_means = sign_of(model, alpha), sign_of(means, alpha)
    if by_means is None:
        return "untestable" if by_model is None else "unclear" if by_model else "not shown"
    if by_model not in (None, by_means):
        return "unclear"
    return "yes" if by_means > 0 else "opposite" if by_means else "not shown"
