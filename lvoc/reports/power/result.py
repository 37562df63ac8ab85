"""A power analysis's answer: its table, its assumptions, plain sentences and a report."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lvoc import __version__
from lvoc.reports.hypotheses import planned_tests
from lvoc.reports.key_history import has_key_confound
from lvoc.reports.power.effects import Effects, rates_at
from lvoc.reports.power.studies import ANSWER, Scenario

TARGET = 0.8
WORTH_SAYING = 0.2  # a share of studies that are untestable, or significant the other way


@dataclass(frozen=True, eq=False, repr=False)
class Power:
    """`table` has a row for each test and sample size; `basis` says where the effects come from."""

    table: pd.DataFrame
    scenario: Scenario
    basis: str

    @property
    def summary(self) -> pd.DataFrame:
        """By test: power at each size, the least size with 80%, and the mean false positives."""
        by_test = self.table.groupby("test", sort=False)
        enough = self.table[self.table["power"] >= TARGET].groupby("test")["n"].min()
        summary = self.table.pivot(index="test", columns="n", values="power")
        summary = (
            summary.loc[list(self.scenario.tests)].add_prefix("n = ").rename_axis(columns=None)
        )
        return summary.assign(
            enough=enough.astype("Int64"), false_positives=by_test["false_positive"].mean()
        )

    @property
    def assumptions(self) -> pd.DataFrame:
        source = self.scenario.source
        if isinstance(source, Effects):
            fields = Effects.model_fields
            rows = [(name, v, fields[name].description) for name, v in source if name != "planned"]
            rows += [
                (spec.label, v, "Effect of this planned contrast") for spec, v in source.planned
            ]
            return pd.DataFrame(rows, columns=["name", "value", "meaning"])
        people = pd.DataFrame(source.people)
        scatter = pd.Series(source.spreads, dtype=float).reindex(people.columns, fill_value=0)
        for name, leader in ((each.name, each.default) for each in source.model.parameters):
            follows = isinstance(leader, str) and people[name].equals(people[leader])
            if follows and name not in source.spreads:
                scatter[name] = scatter[leader]
        spread = (people.var(ddof=0) + scatter**2) ** 0.5
        table = pd.DataFrame({"value": people.mean(), "sd_between_people": spread})
        return table.rename_axis("name").reset_index()

    @property
    def notes(self) -> list[str]:
        """Whatever would mislead a reader of the power alone."""
        source, design, tests, plan, _ = self.scenario
        alpha, notes = plan.alpha, []
        if isinstance(source, Effects):
            if has_key_confound(design) and any("both_vs_wr_control" in name for name in tests):
                notes.append(
                    "In this design the report finds maltransfer only if it survives an adjustment "
                    "for learning about the keys, which costs most of the power. To see that, give "
                    f"--model and --test {ANSWER}."
                )
            given = [spec for spec, _ in source.planned]
            notes += [
                f"The planned contrast {name} has no effect of its own here. Set one with --set "
                f"{name}=SIZE (in log odds, or ms for response times), or take it from a --model."
                for name, spec in planned_tests(plan).items()
                if name in tests and spec not in given
            ]
        if isinstance(source, Effects) and source.spread < Effects().spread / 2:
            notes.append(
                f"These people differ far less (SD {source.spread:.2f} in log odds) than the "
                f"paper's standard errors imply ({Effects().spread:.2f}), so power may be too high."
            )
        for name, rows in self.table.groupby("test", sort=False):
            label, largest = self.scenario.specs[name].label, rows.iloc[-1]
            if (rows["not_estimable"] == 1).all():
                notes.append(f"{label} could not be tested in any study of this design.")
                continue
            if (untestable := rows[rows["not_estimable"] >= WORTH_SAYING]).size:
                last = untestable.iloc[-1]
                notes.append(
                    f"{label} could not be tested in {last['not_estimable']:.0%} of the studies "
                    f"with {last['n']} participants, which count as not significant."
                )
            if (inflated := rows[rows["false_positive_low"] > 1.5 * alpha]).size:
                notes.append(
                    f"{label} is significant in up to {inflated['false_positive'].max():.0%} of "
                    f"studies with no effect (n = {', '.join(map(str, inflated['n']))}), against "
                    f"a level of {100 * alpha:g}%, so its power there is flattering."
                )
            if largest["opposite"] >= WORTH_SAYING:
                notes.append(
                    f"{label} is significant against the predicted direction in "
                    f"{largest['opposite']:.0%} of the studies with {largest['n']} participants."
                )
        return notes

    @property
    def setting(self) -> str:
        design, simulations = self.scenario.design, self.table["simulations"].iloc[0]
        return (
            f"Effects from {self.basis}. {simulations:,} simulated studies at each size, with "
            f"groups of {', '.join(map(design.level_label, design.groups))} and "
            f"{design.test_trials} transfer trials; two-sided tests at {self.scenario.plan.alpha}; "
            f"seed {self.scenario.seed}."
        )

    def write(self, folder: Path | str) -> Path:
        """Write the tables, the curves and report.html, whose path this returns."""
        from lvoc.figures.power import power_figure
        from lvoc.reports.html import Page

        page = Page("Power analysis", self.setting, simulated=True)
        page.text(
            "Power is the share of simulated studies in which a test was significant in the "
            "predicted direction. A false positive is a significant result in a study that had no "
            "effect. Each size counts the analysed participants of all groups together."
        )
        page.table(
            "summary",
            self.summary.reset_index(),
            f"Power at each size n, and the smallest of these sizes with {TARGET:.0%} power. Where "
            "a test has a rate of false positives, it is averaged over the sizes.",
            shown=self._shown().reset_index(),
        )
        page.items(self.notes)
        labels = {name: spec.label for name, spec in self.scenario.specs.items()}
        page.figure(
            "power",
            power_figure(self.table, labels, self.scenario.plan.alpha, TARGET),
            "Each test's power, with 95% intervals for the error of simulation. Look for the size "
            "at which it crosses the upper dotted line."
            + " False positives should stay near the lower one."
            * self._has_false_positives,
        )
        page.heading("Assumptions")
        page.text(
            "The intervals do not cover error in these assumptions. Published effects tend to "
            "overstate true ones, so plan for the smallest effect of interest where you can."
        )
        page.table("assumptions", self.assumptions, self._assumptions_caption())
        page.heading("Every result")
        page.table(
            "power",
            self.table,
            "A row for each test and size, with 95% intervals. Opposite counts the studies that "
            "were significant against the prediction.",
            shown=self._every_result(),
            formats=dict.fromkeys(["opposite", "not_estimable"], ".0%"),
        )
        design = self.scenario.design
        whole = design.model_dump_json(indent=2, exclude_defaults=bool(design.blocks))
        page.code(whole, f"Design (lvoc {__version__})")
        return page.write(folder)

    def _assumptions_caption(self) -> str:
        if not isinstance(self.scenario.source, Effects):
            return "The model's parameters."
        design = self.scenario.design
        return (
            f"A slope is the change in the log odds of an error for each unit "
            f"of {design.factor}. A rate is a typical person's at "
            f"{design.level_label(rates_at(design))}. The paper prints only slopes, so the default "
            "rates, spreads and times are inferred or assumed."
        )

    @property
    def _has_false_positives(self) -> bool:
        return bool(self.table["false_positive"].notna().any())

    def _every_result(self) -> pd.DataFrame:
        shown = self.table.drop(columns="simulations")
        for name in ("power", "false_positive"):
            ends = zip(
                shown[name], shown.pop(f"{name}_low"), shown.pop(f"{name}_high"), strict=True
            )
            shown[name] = [
                "" if pd.isna(share) else f"{share:.0%} ({low:.0%} to {high:.0%})"
                for share, low, high in ends
            ]
        return shown if self._has_false_positives else shown.drop(columns="false_positive")

    def _shown(self) -> pd.DataFrame:
        summary = self.summary
        shown = summary.drop(columns="enough").map("{:.0%}".format, na_action="ignore").fillna("")
        enough = summary["enough"].astype("str").fillna("none of these")
        shown.insert(shown.shape[1] - 1, f"n for {TARGET:.0%} power", enough)
        if not self._has_false_positives:
            return shown.drop(columns="false_positives")
        return shown.rename(columns={"false_positives": "false positives"})

    def __repr__(self) -> str:
        return "\n\n".join([self.setting, self._shown().to_string(index_names=False), *self.notes])
