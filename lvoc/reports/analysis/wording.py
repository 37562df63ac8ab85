"""Numbers and lists as a report's sentences and tables put them."""

from collections.abc import Iterable
from math import isinf, isnan

import pandas as pd

from lvoc.reports.html import cell_text
from lvoc.reports.hypotheses import Spec, described
from lvoc.task.design import PAPER, Design
from lvoc.task.outcomes import type_name

LARGEST_FACTOR = 10**6


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *firsts, last = list(items) or [""]
    return f"{', '.join(firsts)} and {last}" if firsts else last


def number(value: float) -> str:
    """Two significant digits below 1, where the slopes are, and no powers of ten."""
    if value == 0 or abs(value) >= 1:
        return cell_text(value)
    return cell_text(value, ".5f" if abs(value) < 0.001 else "#.2g")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_equals(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}".replace(" ", "\N{NO-BREAK SPACE}")


def bayes_factor(factor: float) -> str:
    if factor > LARGEST_FACTOR:
        return "> 10⁶"
    return "< 0.001" if factor < 0.001 else cell_text(factor, None if factor >= 1 else "#.2g")


def interval(low: float, high: float, form: str | None = None) -> str:
    if isnan(low):
        return ""
    return " to ".join(cell_text(end, form) if form else number(end) for end in (low, high))


def statistic(value: float, df: float) -> str:
    if isnan(value):
        return ""
    return ("z" if isinf(df) else f"t({df:.0f})") + f" = {cell_text(value, '.2f')}"


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def one_unit(design: Design) -> str:
    """The step of the design's factor to which a slope refers."""
    return f"{'percentage point' if design.factor_unit == '%' else 'unit'} of {design.factor}"


def slope_name(slope: str, design: Design) -> str:
    named = {"level": design.factor, "trial": "trial number", "seen": "trials seen"}
    return named.get(slope, slope)


def question_of(spec: Spec, design: Design) -> str:
    """What a test predicts, as a clause."""
    outcome = "errors" if spec.outcome == "error" else "response times"
    own, rising = f"{outcome} on {described(spec.trials)}", spec.direction > 0
    if not spec.slope:
        than = f"than on {described(spec.against or {})}"
        return f"{own} are {'higher' if rising else 'lower'} {than}"
    change = f"{own} {'rise' if rising else 'fall'} with {slope_name(spec.slope, design)}"
    return change + (f", compared with {described(spec.against)}" if spec.against else "")


def for_reading(table: pd.DataFrame, design: Design = PAPER) -> pd.DataFrame:
    """With levels in their unit, and trial types as the paper writes them."""
    shown = table.copy()
    for column in {"group", "level"} & set(shown):
        shown[column] = [
            "All" if value == "all" else design.level_label(value) for value in shown[column]
        ]
    if "trial_type" in shown:
        shown["trial_type"] = [type_name(name) for name in shown["trial_type"]]
    shown = shown.rename(columns={"level": design.factor})
    return shown.rename(columns=lambda name: name[0].upper() + name[1:] if name != "p" else name)
