"""The page that shows simulated people beside the 2021 paper's."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from lvoc import __version__
from lvoc.figures import behavior
from lvoc.figures.drifts import model_drift_figure
from lvoc.figures.features import feature_history_figure
from lvoc.fitting.calibration import AGENTS, LATE_TRIALS
from lvoc.fitting.simulation_search import Values
from lvoc.models.seeds import seed_sequence, stream
from lvoc.models.simulation import simulate
from lvoc.progress import Progress, silent
from lvoc.reports.analysis import diffusion, wording
from lvoc.reports.analysis.sample import select
from lvoc.reports.analysis.settings import Settings
from lvoc.reports.bustamante import candidates
from lvoc.reports.bustamante.candidates import CANDIDATES, LEFT_OUT, MAIN, MECHANISMS, PAPERS
from lvoc.reports.bustamante.findings import claims, distances, predictions, role_of_control, scores
from lvoc.reports.bustamante.measurement import (
    QUICK_AGENTS,
    Measured,
    human_results,
    measure_fully,
    measure_quickly,
)
from lvoc.reports.html import Page, cell_text
from lvoc.reports.key import key_html
from lvoc.reports.reproductions import REPRODUCTIONS
from lvoc.task import published
from lvoc.task.design import PAPER

_MARKS = "✓ marks a value inside the people's 95% interval."
_SCORES = (
    "Misfit is the sum of the squared distances from the people's results, each in its standard "
    "errors, so lower is better."
)


def write_report(
    name: str,
    output: Path,
    *,
    seed: int,
    workers: int | None = None,
    progress: Progress = silent,
    recalibrate: bool = False,
) -> None:
    root, values = seed_sequence(seed), {} if recalibrate else candidates.stored_values()
    for each in (each for each in CANDIDATES if each not in values):
        values[each] = candidates.calibrated_values(each, values, seed, workers, progress)
    measured = {}
    for done, (each, candidate) in enumerate(CANDIDATES.items()):
        progress("Measuring the models", done, len(CANDIDATES))
        rng, given = stream(root, each, "test"), candidate.held | values[each]
        measured[each] = (
            measure_fully(candidate.model, given, int(rng.integers(2**31)), workers, progress)
            if each in MAIN
            else measure_quickly(candidate, values[each], rng)
        )
    results = pd.DataFrame({each: found.results for each, found in measured.items()})

    page = Page(REPRODUCTIONS[name].title, f"Seed {seed}, lvoc {__version__}.", simulated=True)
    _write_findings(page, results)
    _write_comparison(page, results)
    _write_mechanisms(page, results)
    page.text(role_of_control(values["hybrid"], stream(root, "control")))
    _write_checks(page, results, measured)
    _write_parameters(page, values)
    page.attach("cells", pd.concat(m.cells.assign(column=each) for each, m in measured.items()))
    figures_seed = int(stream(root, "figures").integers(2**31))
    _write_figures(page, values["hybrid"], measured, figures_seed, workers, progress)
    page.write(output)
    (output / candidates.STORED.name).write_text(json.dumps(values, indent=1) + "\n", "utf-8")


def _write_findings(page: Page, results: pd.DataFrame) -> None:
    page.text(
        f"The paper prints {len(published.RESULTS)} results for its {published.PARTICIPANTS} "
        "participants, and its raw data are not public. Each model here was calibrated: we looked "
        "for the parameter values at which its simulated people give results nearest to those. "
        "Fresh simulated people were then measured in the same way as the real ones. The human "
        f"values are from {published.CITATION}. Every other number is simulated."
    )
    page.text(
        "Many parameters were tuned to a few summaries that overlap. A model that meets them could "
        "have produced them, but so could others. Only people's own trials can tell them apart.",
        lead="This is a fit to printed summaries, and a hypothesis.",
    )
    page.markup(key_html(PAPER))
    page.heading("The three models")
    page.items(
        [
            "LVOC, the paper's model, learns from the ink and the word how much it pays to exert "
            "control, which means naming the ink.",
            "The hybrid learns that too, but not for a particular pair of ink and word. It is also "
            "pulled toward keys that paid for this ink or word (associations), and toward keys "
            "that it pressed lately (habit).",
            "Keys alone learns nothing about control. It has associations and habit, is pulled "
            "toward keys that paid lately whatever the stimulus (key values), and tries less hard "
            "after unpaid trials (discouragement).",
        ]
    )
    verdicts = pd.DataFrame(claims(results), columns=["reproduces", "finding"])
    page.attach("findings", verdicts)
    for holds, heading in ((True, "What reproduces"), (False, "What does not reproduce")):
        page.heading(heading)
        page.items(verdicts["finding"][verdicts["reproduces"] == holds].tolist() or ["Nothing."])


def _beside_people(results: pd.DataFrame) -> pd.DataFrame:
    people, away = human_results(), distances(results)
    small = (people["measure"] == "regression") & (people["human"].abs() < 0.1)
    forms = small.map({True: "z.3f", False: "z.2f"})
    ends = zip(people["human_low"], people["human_high"], forms, strict=True)
    shown = {
        "Result": [*people["label"], "Results met", "Misfit"],
        "People (95%)": [*(wording.interval(*each) for each in ends), "", ""],
    }
    for name, (met, misfit) in scores(results).iterrows():
        marked = zip(results.loc[people.index, name], forms, away[name], strict=True)
        cells = [cell_text(x, form) + " ✓" * (abs(z) <= published.Z_95) for x, form, z in marked]
        shown[CANDIDATES[str(name)].title] = [*cells, f"{met:.0f}", f"{misfit:.0f}"]
    return pd.DataFrame(shown)


def _write_comparison(page: Page, results: pd.DataFrame) -> None:
    page.heading("People beside the models")
    page.text(
        "The first seven rows are slopes: how the log odds of an error change with each percentage "
        "point of EITHER frequency (for reward rate, how points a second change). The next is the "
        "change with each BOTH trial seen, and the two after it are differences in log odds. The "
        "rest come from a diffusion model, in which evidence builds up at a rate, the drift, until "
        "it reaches a threshold. Each is the higher group's value minus the lower group's."
    )
    table = (
        human_results()
        .join(results.drop(columns=list(LEFT_OUT)), how="right")
        .reset_index(names="result")
    )
    page.table(
        "bustamante2021",
        table.assign(kind="human_* are published; the models are simulated"),
        f"Each model has {AGENTS} simulated people, measured by the mixed regressions and the "
        f"hierarchical diffusion model. {_MARKS} {_SCORES}",
        shown=_beside_people(results[list(MAIN)]),
    )
    page.heading("The paper's other models", 3)
    shown = _beside_people(results[list(PAPERS)])
    page.table(
        "other_models",
        shown.assign(kind="the models are simulated"),
        "The global variant learns the general value of control at a rate of its own. These and "
        f"all further columns have {QUICK_AGENTS:,} simulated people each, measured by quick "
        "approximations of the same analyses.",
        shown=shown,
    )


def _write_mechanisms(page: Page, results: pd.DataFrame) -> None:
    page.heading("What each mechanism adds")
    names = ["hybrid", *MECHANISMS]
    missed = ~(distances(results[names]).abs() <= published.Z_95)
    table = scores(results[names]).assign(
        model=[CANDIDATES[name].title for name in names],
        parameters=[len(CANDIDATES[name].free) for name in names],
        misses=["; ".join(human_results()["label"][missed[name]]) for name in names],
    )[["model", "parameters", "met", "misfit", "misses"]]
    page.table(
        "mechanisms",
        table.assign(kind="simulated"),
        "The hybrid with one mechanism taken away or added, and calibrated again. A mechanism "
        "matters if the misfit rises clearly without it. Differences under 5 are within the noise "
        "of the search.",
        shown=table.rename(columns=str.capitalize),
        formats={"Misfit": ".0f"},
    )


def _write_checks(page: Page, results: pd.DataFrame, measured: dict[str, Measured]) -> None:
    page.heading("Results left out of the fit")
    page.text(
        "Each model was calibrated five more times, each time without the four results about one "
        f"kind of trial ({'; '.join(candidates.FOLDS)}). Every value below comes from the "
        "calibration that was not shown it. The check is still lenient: those searches began at "
        "the full calibration, and the mechanisms were chosen with all the results in view."
    )
    predicted = predictions(results)
    table = human_results().join(predicted).reset_index().assign(kind="the models are simulated")
    page.table("left_out", table, _MARKS, shown=_beside_people(predicted))

    page.heading("Other checks", 3)
    printed = pd.Series({name: each.sampling_se for name, each in published.RESULTS.items()})
    own, ratios = results[list(MAIN)], pd.DataFrame({n: measured[n].errors / printed for n in MAIN})
    quick = pd.DataFrame({name: measured[name].quick for name in MAIN})
    late = f"Paid on the last {LATE_TRIALS} trials of the {{}} mapping (%)"
    rows = {
        late.format("ink"): ("not printed", 100 * own.loc["ink_accuracy"]),
        late.format("word"): ("not printed", 100 * own.loc["word_accuracy"]),
        "Time-outs (%)": ("0.2", 100 * own.loc["time_outs"]),
        "BOTH drift in the 50% group": ("near 0", own.loc["both_drift_50"]),
        "Standard errors, over the people's (median)": ("1", ratios.median()),
        "Largest error of the quick approximations (standard errors)": (
            "",
            (distances(own) - distances(quick)).abs().max(),
        ),
    }
    table = pd.DataFrame(
        {"Check": check, "People": people, **found.rename(lambda name: MAIN[name].title)}
        for check, (people, found) in rows.items()
    )
    page.table(
        "checks",
        table.assign(kind="the models are simulated"),
        "The searches required that agents learn the mappings and seldom run out of time. They did "
        "not aim at the other rows. Standard errors like the people's mean that the simulated "
        "people differ from each other about as much as real ones do.",
        shown=table,
        formats={each.title: ".2f" for each in MAIN.values()},
    )


def _write_parameters(page: Page, values: dict[str, Values]) -> None:
    page.heading("Parameters")
    table = pd.DataFrame({name: values[name] or own.held for name, own in CANDIDATES.items()})
    shown = table[list(MAIN)].dropna(how="all").rename(columns=lambda name: MAIN[name].title)
    page.table(
        "parameters",
        table.reset_index(names="parameter"),
        "The calibrated values, around which the simulated people differ by about 15%. Quite "
        "different values fit almost as well, so they are not estimates of the people's.",
        shown=shown.reset_index(names="Parameter"),
    )


def _write_figures(
    page: Page,
    values: dict[str, Any],
    measured: dict[str, Measured],
    seed: int,
    workers: int | None,
    progress: Progress,
) -> None:
    trials = simulate("hybrid", published.PARTICIPANTS, seed, spread=True, **values)
    sample = select(trials, None, None, None)
    fitted = diffusion.fit(sample, Settings.checked(seed, 0.05, (), workers, None), progress)
    progress("Drawing the figures", 0, 1)
    page.heading("One simulated experiment")
    page.text(
        f"Here {published.PARTICIPANTS} agents of the hybrid model are shown and analysed "
        "as the paper's participants were. The figures have the paper's numbers."
    )
    figures: dict[str, Any] = {
        "reward_rate": behavior.reward_rate_figure,
        "feature_history": feature_history_figure,
        "error_rates": behavior.error_rate_figure,
        "both_course": behavior.both_course_figure,
    }
    for number, (name, draw) in enumerate(figures.items(), 2):
        page.figure(f"figure{number}", draw(trials), f"Figure {number}. {behavior.CAPTIONS[name]}")
    diffusion.write(page, sample, fitted, None)
    page.heading("The global variant")
    for name, column in (("figure7", "global_published"), ("figure7_calibrated", "global")):
        page.figure(
            name,
            model_drift_figure(measured[column].cells, CANDIDATES[column].title),
            f"Figure 7. {CANDIDATES[column].title}. Each bar is the standard deviation "
            "between experiments. In the paper's figure, WR CONTROL falls from left to right.",
        )
