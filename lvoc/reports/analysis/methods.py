"""What ran: a Methods section to paste into a paper, and the settings that reproduce the report."""

import hashlib
import json
import shlex
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from lvoc import __version__
from lvoc.fitting.population import PopulationFit
from lvoc.models import Model, Prior
from lvoc.reports.analysis import participant_fits, population
from lvoc.reports.analysis.behavior import Tests
from lvoc.reports.analysis.diffusion import Diffusion
from lvoc.reports.analysis.participant_fits import Fits
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.settings import Settings
from lvoc.reports.analysis.wording import counted, interval, listed, question_of
from lvoc.reports.html import Page
from lvoc.reports.hypotheses import TESTS, planned_tests
from lvoc.reports.key import type_meanings
from lvoc.reports.key_history import RATES
from lvoc.reports.questions import MALTRANSFER
from lvoc.stats.diffusion import priors
from lvoc.task import published
from lvoc.task.columns import MINIMAL
from lvoc.task.design import PAPER, Design
from lvoc.task.outcomes import type_name
from lvoc.task.plan import POOLED_TYPES
from lvoc.task.quality import plan_rules
from lvoc.task.schedule import Kind, kinds
from lvoc.task.table_design import design_is_guessed

LIBRARIES = ("numpy", "scipy", "pandas", "numba")
Z_90 = 1.645  # the normal score that bounds the middle 90%
_LEFT_OUT = {
    "screened_out": "failed the key training",
    "unfinished": "did not finish",
    "no_transfer": "played no transfer trial",
    "rule": "met an exclusion criterion",
    "manual": "had been excluded by a researcher",
}
_FAMILIES = {
    priors.NORMAL: "Normal(mean {mean:g}, SD {sd:g})",
    priors.GAMMA: "Gamma(mean {mean:g}, SD {sd:g})",
    priors.LOG_GAMMA: "Gamma(mean {mean:g}, SD {sd:g})",
    priors.HALF_NORMAL: "HalfNormal({sd:g})",
}


def write(
    page: Page,
    sample: Sample,
    tests: Tests,
    diffusion: Diffusion | str,
    fits: Fits | str,
    spread: PopulationFit | str,
    main: Model,
) -> None:
    page.heading("Methods")
    page.text(
        "This section describes what was run, in words that you can paste into a paper. Add how "
        "people were recruited and paid, and your ethics approval."
    )
    if design_is_guessed(sample.everybody):
        page.warning(
            "The trials came without their design, so whatever they do not show is taken to be "
            "as in the paper. Check the task and the design below, or give the study with --study."
        )
    page.text(" ".join(_participants(sample)), lead="Participants.")
    page.text(" ".join(_task(sample)), lead="Task.")
    page.text(" ".join(_blocks(sample.design)), lead="Design.")
    page.items(f"{type_name(name)}: {text}" for name, text in type_meanings(sample.design).items())
    page.text(" ".join(_statistics(sample)), lead="Statistical analysis.")
    ran = pd.concat([tests.paper, tests.corrected]).dropna(subset="formula")
    formulas = ran[["label", "formula"]].drop_duplicates().reset_index()
    if len(formulas):
        page.table(
            "formulas",
            formulas,
            "Each regression in the notation of R's lme4; the last fixed term is the one tested. "
            f"Level is {sample.design.factor}, contrast is 1 for the first kind of trial and 0 for "
            "the second, and seen counts that type's trials so far. A formula without a "
            "participant term has one number per participant: a mean, a slope or a difference.",
            shown=formulas[["label", "formula"]].set_axis(["Test", "Formula"], axis="columns"),
        )
    if not isinstance(diffusion, str):
        page.text(" ".join(_diffusion(diffusion, sample.design)), lead="Diffusion model.")
    fitted = [] if isinstance(fits, str) else [fits.table]
    fitted += [] if isinstance(spread, str) else [spread.separate]
    if fitted:
        page.text(" ".join(_models(fits, spread, main)), lead="Learning models.")
        _write_priors(page, pd.concat(fitted))
    page.text(f"All analyses used lvoc {__version__}, with {_libraries()}.", lead="Software.")


def _participants(sample: Sample) -> Iterator[str]:
    runs, design = sample.participants, sample.design
    who = "simulated participant" if sample.simulated else "participant"
    yield f"We had data from {counted(len(runs), who)}."
    if rules := plan_rules(sample.plan):
        yield f"The exclusion criteria were {'; or '.join(rules)}."
    counts = runs["status"].value_counts()
    if gone := [f"{counts[name]:,} who {why}" for name, why in _LEFT_OUT.items() if name in counts]:
        yield f"We left out {listed(gone)}."
    sizes = sample.analysed["group"].value_counts().sort_index()
    groups = listed(f"{n:,} in the {design.level_label(group)} group" for group, n in sizes.items())
    yield f"We analysed {len(sample.analysed):,}" + (f": {groups}." if len(sizes) > 1 else ".")
    if partial := (~sample.analysed["complete"]).sum():
        yield f"Of these, {partial:,} did not finish, and counted as far as they got."
    if sample.fingerprint:
        yield f"The design and the analysis plan have the fingerprint {sample.fingerprint}."


def _task(sample: Sample) -> Iterator[str]:
    design = sample.design
    yield (
        "The task followed Bustamante et al. (2021). On each trial a colour word appeared in an "
        f"incongruent ink ({listed(design.color_names)}), and participants pressed one of eight "
        "keys to name the ink or to read the word. Only one of the two tasks earned points, and "
        "participants were not told which."
    )
    if design.cues:
        cues = (f"{cue.name} ({', '.join(cue.levels)})" for cue in design.cues)
        yield f"Stimuli also varied in {listed(cues)}."
    blank = f"{design.blank_ms:,}"
    if design.blank_jitter_ms:
        blank += f" to {design.blank_ms + design.blank_jitter_ms:,}"
    yield (
        f"The response deadline was {design.deadline_ms:,} ms, feedback lasted "
        f"{design.feedback_ms:,} ms, and the blank between trials lasted {blank} ms."
    )
    trained = (sample.everybody["phase"] == "training").any()
    if trained and design_is_guessed(sample.everybody):
        yield "Participants first learned the keys in a training phase."
    elif trained:
        yield (
            f"Participants first learned the keys in rounds of {design.training_trials} trials, "
            f"and had up to {counted(design.training_rounds, 'round')} to make no more than "
            f"{design.training_max_error_rate:.0%} errors."
        )


def _blocks(design: Design) -> Iterator[str]:
    if len(design.levels) > 1:
        how = "within" if design.varies_within else "between"
        levels = listed(map(design.level_label, design.levels))
        yield f"We varied {design.factor} ({levels}) {how} participants."
    by_group = [kinds(design, group) for group in design.groups]
    for block in design.played_blocks:
        own = [[kind for kind in each if kind.phase == block.name] for each in by_group]
        played = [kind for each in own for kind in each if kind.trials]
        stakes = " or ".join(map(str, sorted({kind.stake for kind in played})))
        text = f"The {block.name.replace('_', ' ')} block{', a test block,' * block.test} had"
        text += f" {block.trials} trials worth {stakes} points"
        if (chances := sorted({kind.chance for kind in played})) != [1]:
            shares = " or ".join(f"{chance:.0%}" for chance in chances)
            text += f", where the correct task paid on {shares} of trials"
        types: dict[str, list[int]] = {}
        for place, each in enumerate(own):
            for kind in each if block.test else ():
                name = POOLED_TYPES.get(str(kind.type), str(kind.type))
                types.setdefault(name, [0] * len(own))[place] += kind.trials
        counts = [
            f"{'/'.join(map(str, n if len(set(n)) > 1 else n[:1]))} {type_name(name)}"
            for name, n in types.items()
            if any(n)
        ]
        by = " (counts with slashes are by group)" * any("/" in count for count in counts)
        yield text + (f": {listed(counts)} trials{by}." if counts else ".")
        if not block.test and (rule := _rule(played)):
            yield rule
    if design.orders:
        yield f"The blocks were played in {len(design.orders)} counterbalanced orders."
    if design.counterbalance:
        rotated = listed(["colours", *(f"{cue.name}s" for cue in design.cues)])
        yield (
            f"The roles of the {rotated} were counterbalanced across participants, and we "
            f"describe the first of {design.rotations} arrangements."
        )
    yield "Within a block, trials came in a random order" + (
        ", with a limit on repeats." if any(most for _, most in design.max_in_a_row) else "."
    )


def _rule(played: list[Kind]) -> str:
    """In words, a block's rule, if one feature alone decides which task pays."""
    shown: dict[str, dict[str, set[str]]] = {}  # by feature, and then by the task that pays
    for kind in played:
        features = [{"word": word, "ink": ink} for word, ink in kind.pairs] + kind.looks
        for name, value in (item for each in features for item in each.items()):
            shown.setdefault(name, {"cn": set(), "wr": set()})[kind.pays].add(value)
    for name, (naming, reading) in ((name, tasks.values()) for name, tasks in shown.items()):
        if naming and reading and not naming & reading:
            return (
                f"There the {name} decided: naming paid for {listed(sorted(naming))}, and reading "
                f"for {listed(sorted(reading))}."
            )
    return ""


def _statistics(sample: Sample) -> Iterator[str]:
    design = sample.design
    yield (
        "An error was a choice of the task that did not pay. We analysed errors in the test "
        "blocks with mixed logistic regressions (Laplace approximation), and response times with "
        "mixed linear regressions (REML, with Satterthwaite's degrees of freedom). Time-outs and "
        "keys that matched neither the ink nor the word were left out. Effects within a person "
        "had random slopes. For the logistic tests, the sampling variance was multiplied by "
        "n / (n − q) and the statistic was referred to a t distribution with n − q degrees of "
        "freedom, where n is the number of participants, and q is 2 for an effect between them "
        "and 1 for an effect within them. The replication of the original analyses used z tests, "
        "and no random slopes in its two contrasts of trial types. All tests were two-sided at "
        f"α = {sample.plan.alpha:g}, without correction for their number."
    )
    if TESTS[MALTRANSFER.model].suits(design):
        yield (
            "We inferred maltransfer only if both the mixed model and a t test on participants' "
            "means found more errors on BOTH than on WR CONTROL trials."
        )
        yield (
            "The difference, and its interaction, also had to survive twelve covariates for key "
            "history. They were the ink key's minus the word key's running mean of reward, running "
            "mean of being pressed, and Rescorla-Wagner associations with the stimulus's features "
            "(one for reward, and one for its size where stakes differed), "
            f"each at the learning rates {listed(map(str, RATES))}."
        )
    for spec in planned_tests(sample.plan).values():
        yield f"A planned contrast tested whether {question_of(spec, design)}."


def _diffusion(diffusion: Diffusion, design: Design) -> Iterator[str]:
    def described(table: Mapping[str, priors.Prior], mark: str = "") -> str:
        return ", ".join(
            f"{name}{mark} ~ {_FAMILIES[prior.family].format(**prior._asdict())}"
            for name, prior in table.items()
        )

    chains, draws = diffusion.fit.draws.index.levshape
    yield (
        "We fitted a hierarchical drift diffusion model to the test blocks, with the correct "
        f"response as the upper bound. Drift (v) varied with trial type and {design.factor}, and "
        f"the threshold (a) with {design.factor}. The start point (z), non-decision time (t) and "
        "between-trial drift variability (sv, for the group only) varied with neither. Time-outs "
        f"were censored at the deadline, and {100 * diffusion.outlier:g}% of responses were taken "
        f"to be uniform outliers. The priors were HDDM's: {described(priors.GROUP)}; and for the "
        f"spreads between people, {described(priors.SPREAD, '_std')}, with z on the logit scale. "
        f"We drew {chains} chains of {draws:,} samples, and the largest group-level R-hat was "
        f"{diffusion.fit.summary['rhat'].max():.3f}."
    )


def _models(fits: Fits | str, spread: PopulationFit | str, main: Model) -> Iterator[str]:
    if not isinstance(fits, str):
        yield (
            f"We fitted {listed(fits.titles.values())} to each participant's "
            "responses and response times on all rewarded trials, with the priors below. "
            "Posteriors and log model evidence were estimated by importance sampling."
        )
        if hidden := [model.title for model in fits.models if not model.exact]:
            yield f"A particle filter estimated the likelihood of {listed(hidden)}."
        if len(fits.models) > 1:
            yield (
                "We compared the models by random-effects Bayesian model selection (Stephan et "
                "al., 2009; Rigoux et al., 2014), with a Dirichlet prior of 1/K for K models."
            )
    if not isinstance(spread, str):
        predictors = f", with {listed(spread.predictors)} predicting each" * bool(spread.predictors)
        yield (
            f"A hierarchical fit of {main.title} to {len(spread.participants):,} participants "
            f"estimated the population's distribution of the parameters{predictors}. We report "
            "posterior means and central 90% intervals."
        )


def _write_priors(page: Page, fits: pd.DataFrame) -> None:
    rows = []
    for model, text in fits.drop_duplicates("model")[["model", "settings"]].itertuples(index=False):
        settings = json.loads(text)
        for name, numbers in settings["priors"].items():
            prior = Prior(*numbers)
            ends = interval(prior.value_at(-Z_90), prior.value_at(Z_90))
            bounds = f"{prior.low:g} to {prior.high:g}".replace("-", "−")
            rows.append((model, name, f"median {prior.median:g}, 90% from {ends}, bounds {bounds}"))
        held = ", ".join(f"{name} = {value}" for name, value in settings["fixed"].items())
        rows += [(model, "not fitted", held)] if held else []
    table = pd.DataFrame(rows, columns=["model", "parameter", "prior"])
    caption = "The priors. Each is a normal distribution on the logit scale between its bounds."
    page.table("priors", table, caption, shown=table.rename(columns=str.capitalize), whole=True)


def _libraries() -> str:
    return listed(f"{name} {version(name)}" for name in LIBRARIES)


def write_provenance(
    page: Page,
    sample: Sample,
    settings: Settings,
    models: participant_fits.Request,
    predictors: population.Request,
    sources: Mapping[str, object],
) -> None:
    page.heading("Reproducing this report")
    design = sample.design.model_dump(mode="json", exclude_defaults=bool(sample.design.blocks))
    paper = PAPER.model_dump(mode="json")
    changes = [
        name if name in ("colors", "roles", "blocks", "orders") else f"{name} = {json.dumps(value)}"
        for name, value in design.items()
        if value != paper[name]
    ]
    rows = pd.util.hash_pandas_object(sample.trials[list(MINIMAL)], index=False).to_numpy()
    skipped = [section for section in settings.skip if section != "group-fit"]
    values = {
        "lvoc": __version__,
        "libraries": _libraries(),
        "seed": settings.seed,
        "kind of run": sample.kind,
        "analysed trials": len(sample.trials),
        "checksum of those trials": hashlib.sha256(rows.tobytes()).hexdigest()[:16],
        "fingerprint of design and plan": sample.fingerprint or "none given",
        "design": "differs from the paper's in " + "; ".join(changes) if changes else "the paper's",
        "alpha": sample.plan.alpha,
        "outlier share": settings.outlier,
        "left out": ", ".join(skipped) or "nothing",
    }
    table = pd.DataFrame({"setting": list(values), "value": list(map(str, values.values()))})
    page.table("settings", table, shown=table.rename(columns=str.capitalize))

    files = {
        name: Path(source).name if isinstance(source, Path | str) else f"{name}.csv"
        for name, source in sources.items()
        if source is not None
    }
    command = ["lvoc", "analyze", files.pop("trials"), "--kind", sample.kind]
    command += ["--seed", str(settings.seed)]
    command += ["--outlier", f"{settings.outlier:g}"]
    command += ["--study", "STUDY.toml"] if sample.planned else []
    command += [] if "group-fit" in settings.skip else ["--group-fit"]
    repeated = {
        "model": [Path(source).name for source in models.sources],
        "predictor": predictors.added,
        "skip": skipped,
    } | {option: [name] for option, name in files.items()}
    for option, names in repeated.items():
        command += [word for name in names for word in (f"--{option}", name)]
    page.code(shlex.join([*command, "-o", "report"]))
    whole = {"design": design, "plan": sample.plan.model_dump(mode="json")}
    page.code(json.dumps(whole, indent=2, ensure_ascii=False), "The whole design and plan")
    page.text(f"Published values are from {published.CITATION}.")
