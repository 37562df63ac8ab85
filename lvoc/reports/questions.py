"""The questions that a report answers, and how the tests decide each. Power counts the same."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

from lvoc.reports.key_history import has_key_confound
from lvoc.task.design import Design

# "keys": the effect is there, but not beyond what learning about the keys explains.
Verdict = Literal["yes", "keys", "opposite", "not shown", "unclear", "untestable"]


class Question(NamedTuple):
    """The names of the tests that must agree before the answer is yes."""

    model: str
    means: str
    adjusted: tuple[str, ...] = ()  # needed only where the design confounds trial type with keys

    def tests(self, design: Design) -> list[str]:
        return [self.model, self.means, *(self.adjusted if has_key_confound(design) else ())]

    def verdict(self, tests: pd.DataFrame, design: Design, alpha: float) -> Verdict:
        model, means, *adjusted = (tests.loc[name] for name in self.tests(design))
        found = agreed(model, means, alpha)
        if found == "yes" and any(sign_of(test, alpha) != 1 for test in adjusted):
            return "keys"
        return found


MALTRANSFER = Question(
    "both_vs_wr_control_slopes",
    "both_vs_wr_control_means",
    ("both_vs_wr_control_adjusted", "both_vs_wr_control_links"),
)
GROWTH = Question("both", "both_means")
SPECIFICITY = Question("interaction", "interaction_means", ("interaction_links",))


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
