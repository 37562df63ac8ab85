"""Each feature by the clock, through each interface that has it: Python, commands and pages.

    SIZES=30,300,3000 PARTS=python,commands python -m benchmarks interfaces

SIZES are numbers of participants, and PARTS are any of starting, python, commands, jobs and pages.
The default is every part at 30 and 300. Commands are whole processes, and cold ones start without
compiled kernels. Jobs are timed from the request to the stored result, and pages are the best of
three. No design here was tuned on. LVOC's fits grow with the number of people and would take up all
the time, so only the study with a researcher's quick model is run at more than the first size.
"""

import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx

import lvoc
from benchmarks.measure import Row
from benchmarks.populating import ORIGINALS, admin_client, fits_done, populated
from benchmarks.serving import ENVIRONMENT, LVOC, free_port, lvoc_serving, serving
from lvoc.reports.slow_sections import SLOW_SECTIONS
from lvoc_app.studies.file import study_toml
from lvoc_app.studies.spec import StudySpec

Timings = Iterator[tuple[str, float]]

SIZES = [int(size) for size in os.environ.get("SIZES", "30,300").split(",")]
POWER_STUDIES = 20
UNDER_WAY = "SELECT 1 FROM jobs WHERE state IN ('pending', 'running')"
PAGES = ("", "/runs", "/runs?q=p2", "/results", "/report", "/exports", "/payments", "/protocol")
HOME_MADE = {
    "groups": [5, 20],
    "factor": "stake",
    "factor_unit": "points",
    "blocks": [
        {
            "name": name,
            "test": name == "test",
            "stimuli": [
                {"type": "box", "frame": "box", "pays": "cn", "trials": 56, "stake": [5, 20]},
                {"type": "oval", "frame": "oval", "pays": "wr", "trials": 56},
            ],
        }
        for name in ("learning", "test")
    ],
}
COST = {"name": "cost", "trials": {"trial_type": "box"}, "against": {"trial_type": "oval"}}


class Study(NamedTuple):
    about: str
    design: lvoc.Design
    models: tuple[str, ...]  # the first plays, and all are fitted and compared
    sizes: list[int]
    contrasts: tuple[dict[str, Any], ...] = ()

    @property
    def spec(self) -> StudySpec:
        names = [lvoc.models.resolve(model).name for model in self.models]
        plan = {"models": names, "predictors": ["group"], "contrasts": self.contrasts}
        settings = {"design": self.design, "plan": plan, "payment": {"bonus_per_point": "none"}}
        return StudySpec.parse({"name": "timed", **settings})


Q_LEARNER = f"{Path(__file__).parents[1] / 'docs' / 'examples' / 'q_learning.py'}:QLearner"
CHANGED = lvoc.Design(groups=(10, 30, 40), deadline_ms=2500, counterbalance=True)
STUDIES = (
    Study("the paper's, changed", CHANGED, ("lvoc", "wsls"), SIZES[:1]),
    Study("cued", lvoc.example_design("cued"), ("lvoc", "keys"), SIZES[:1]),
    Study("own design and model", lvoc.Design(**HOME_MADE), (Q_LEARNER, "wsls"), SIZES, (COST,)),
)


def run() -> Iterator[Row]:
    parts: dict[str, Callable[[Path], Iterator[Row]]] = {
        "starting": _starting,
        "python": partial(_each_study, _python),
        "commands": partial(_each_study, _commands),
        "jobs": partial(_each_study, _jobs),
        "pages": _pages,
    }
    for name in os.environ.get("PARTS", ",".join(parts)).split(","):
        with tempfile.TemporaryDirectory() as scratch:
            yield from parts[name](Path(scratch))


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _command(folder: Path, line: str, *more: str, repeats: int = 1, **environment: str) -> float:
    options: dict[str, Any] = {"env": ENVIRONMENT | environment, "cwd": folder, "check": True}
    start = partial(subprocess.run, [*LVOC, *line.split(), *more], capture_output=True, **options)
    return _seconds(start, repeats)


def _row(work: str, times: Sequence[float]) -> Row:
    return Row(work, " / ".join(f"{t:.1f} s" if t >= 1 else f"{t * 1000:.0f} ms" for t in times))


def _starting(folder: Path) -> Iterator[Row]:
    flask = partial(subprocess.run, [sys.executable, "-m", "flask", "--help"], capture_output=True)
    ours, theirs = _command(folder, "--help", repeats=5), _seconds(flask, 5)
    cells = (f"{ours * 1000:.0f} ms", f"{theirs * 1000:.0f} ms", f"{ours / theirs:.2f}")
    yield Row("`lvoc --help`, beside `flask --help`", *cells, "at most 2", ours <= 2 * theirs)
    for line in ("simulate -n 3 -o few.csv", "fit few.csv -o fit.csv", "analyze few.csv -o report"):
        cold, warm = (
            _command(folder, line, "--force", NUMBA_CACHE_DIR=str(folder)) for _ in range(2)
        )
        yield _row(f"`lvoc {line.split()[0]}`, three participants, cold / warm", [cold, warm])
    yield _demo(folder / "demo")


def _demo(folder: Path) -> Row:
    folder.mkdir()
    start, times = time.perf_counter(), []
    cold = ENVIRONMENT | {"NUMBA_CACHE_DIR": str(folder / "cache"), "TMPDIR": str(folder)}
    with subprocess.Popen([*LVOC, "demo"], env=cold, stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout
        next(line for line in demo.stdout if "have played" in line)
        for fits in (0, 1, 30):
            while fits_done(next(folder.glob("lvoc-demo-*"))) < fits:
                time.sleep(0.2)
            times.append(time.perf_counter() - start)
        demo.terminate()
        demo.communicate()
    row = _row("`lvoc demo`, cold: 30 agents played / the first fit / all fits", times)
    return row._replace(target="first fit in 60 s", met=times[1] < 60)


def _by_size(about: str, sizes: Sequence[int], timings: list[dict[str, float]]) -> Iterator[Row]:
    people = " / ".join(f"{size:,}" for size in sizes)
    for work in timings[0]:
        yield _row(f"{work}: {about}, {people} people", [each[work] for each in timings])


def _each_study(interface: Callable[[Study, int, Path], Timings], scratch: Path) -> Iterator[Row]:
    for study in STUDIES:
        timings = []
        for size in study.sizes:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            (folder / "study.toml").write_text(study_toml(study.spec), "utf-8")
            timings.append(dict(interface(study, size, folder)))
        yield from _by_size(study.about, study.sizes, timings)


def _python(study: Study, size: int, folder: Path) -> Timings:
    main, plan, times = study.models[0], study.spec.plan, {}

    def timed(name: str, *arguments: Any, label: str = "", **options: Any) -> Any:
        start = time.perf_counter()
        result = getattr(lvoc, name)(*arguments, **options)
        times[f"`lvoc.{name}`{label}"] = time.perf_counter() - start
        return result

    # A few people first, which loads or compiles the kernels.
    few = lvoc.simulate(main, 1, 0, design=study.design)
    lvoc.latents(few, lvoc.fit(few, study.models, 0), model=main)

    trials = timed("simulate", main, size, 1, design=study.design, spread=True)
    trials.to_csv(folder / "trials.csv", index=False)
    timed("read_trials", folder / "trials.csv", study.design)
    timed("log_likelihood", trials, main)
    fits = timed("fit", trials, study.models, 1)
    timed("compare", fits)
    timed("latents", trials, fits, 1, model=main)
    timed("fit_population", trials, main, ["group"], seed=1)
    report = {"output": folder / "report", "plan": plan, "models": study.models, "seed": 1}
    timed("analyze", trials, label=", quick", skip=SLOW_SECTIONS, **report)
    timed("analyze", trials, label=", with stored fits", fits=fits, skip="population", **report)
    timed("power", size, model=main, design=study.design, plan=plan, simulations=POWER_STUDIES)
    yield from times.items()


def _commands(study: Study, size: int, folder: Path) -> Timings:
    every = [word for model in study.models for word in ("--model", model)]
    stored = "analyze trials.csv --fits fits.csv --skip population -o report"
    for work, line, models in (
        ("simulate`", f"simulate -n {size} --spread usual -o trials.csv", every[:2]),
        ("fit`, which also compares", "fit trials.csv -o fits.csv", every),
        ("latents`", "latents trials.csv --fits fits.csv -o latents.csv", every[:2]),
        ("population`", "population trials.csv --predictor group -o population", every[:2]),
        ("analyze --quick`", "analyze trials.csv --quick -o quick", []),
        ("analyze --fits`", stored, every),
        ("power`", f"power -n {size} --simulations {POWER_STUDIES} -o power", every[:2]),
    ):
        yield f"`lvoc {work}", _command(folder, f"{line} --study study.toml --seed 1", *models)


def _jobs(study: Study, size: int, folder: Path) -> Timings:
    port, main, base = free_port(), study.models[0], "/admin/studies/timed"
    serve = [*LVOC, "serve", f"--data={folder / 'data'}", f"--port={port}", "--study=study.toml"]
    serve += ["--model", main] * (main not in lvoc.models.BUILT_IN)
    with (
        serving(serve, port, "/healthz", env=ENVIRONMENT, cwd=folder) as server,
        admin_client(server) as admin,
        closing(sqlite3.connect(folder / "data" / "lvoc.sqlite3")) as database,
    ):

        def wait(method: str, path: str) -> None:
            (token, *_) = re.findall(r'name="csrf_token" value="(.+?)"', admin.get(base).text)
            form = {"csrf_token": token, "kind": "agent"} if method == "POST" else None
            admin.request(method, f"{base}{path}?kind=agent", data=form)
            while database.execute(UNDER_WAY).fetchone():
                time.sleep(0.1)
            if failed := database.execute(
                "SELECT error FROM jobs WHERE state = 'failed'"
            ).fetchone():
                raise RuntimeError(failed[0])

        def job(task: str, method: str, path: str) -> float:
            seconds = _seconds(partial(wait, method, path))
            if not database.execute("SELECT 1 FROM jobs WHERE task = ?", [task]).fetchone():
                raise RuntimeError(f"{path} started no job")
            return seconds

        agents = f"agents http://127.0.0.1:{port} --study timed -n {size} --spread usual --model"
        yield "`lvoc agents`", _command(folder, agents, main)
        yield "Job: the fits that are left", _seconds(partial(wait, "GET", ""))
        yield "Job: the Results page's comparison and latents", job("overview", "GET", "/results")
        yield "Job: the population", job("population", "POST", "/results/population")
        yield "Job: the report", job("report", "POST", "/report")
        yield "Job: the design's predictions", job("simulation", "POST", "/design/simulate")
        (who,) = database.execute("SELECT participant FROM runs").fetchone()
        for work, path in {
            "Page: Results": f"{base}/results?kind=agent",
            "Page: the report": f"{base}/report/agent/report.html",
            "Page: one run": f"/admin/runs/{who}",
            "Download: latents": f"{base}/download?kind=agent&table=latents",
            "Download: fits": f"{base}/download?kind=agent&table=fits",
        }.items():
            yield work, _fetching(admin, path)


def _fetching(admin: httpx.Client, path: str, repeats: int = 3) -> float:
    return _seconds(lambda: admin.get(path).raise_for_status(), repeats)


def _pages(folder: Path) -> Iterator[Row]:
    sizes = [max(size, ORIGINALS) for size in SIZES]
    with populated(ORIGINALS) as template:
        timings = [dict(_served(folder, template, size)) for size in sizes]
    yield from _by_size("the paper's", sizes, timings)


def _served(folder: Path, template: Path, size: int) -> Timings:
    with populated(size, template) as data, lvoc_serving(data) as server:
        for line in ("export -o trials.csv", "export -o trials.parquet", "backup -o backup"):
            own = Path(tempfile.mkdtemp(dir=folder))
            yield f"`lvoc {line}`", _command(own, line, f"--data={data}")
        with admin_client(server) as admin:
            yield "Page `/s/NAME`", _fetching(admin, "/s/stroop")
            for page in PAGES:
                path = f"/admin/studies/stroop{page}"
                yield f"Page `/admin/studies/NAME{page}`", _fetching(admin, path)
            yield "Download: trials", _fetching(admin, "/admin/studies/stroop/download", 1)
