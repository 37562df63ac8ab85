import itertools
import math
import re
from functools import partial
from pathlib import Path
from types import MappingProxyType

import httpx
import numpy as np
import pytest
from click.testing import CliRunner

from lvoc.errors import InputError
from lvoc.models import BUILT_IN
from lvoc.task.design import PAPER
from lvoc.task.examples import example_design
from lvoc_app.agents import client, model_agents, play
from lvoc_app.cli.main import main
from lvoc_app.database.tables import runs
from lvoc_app.studies.store import create_study
from tests.jobs.working import Wavering, play_agents
from tests.serving import AGENT_KEY, SHORT, stored, study_spec

DOCS = Path(__file__).parents[2] / "docs" / "agents.md"


def presses(database):
    names = ("block", "position", "key", "rt_ms")
    return [{name: getattr(row, name) for name in names} for row in stored(database)]


def test_an_agent_sees_each_stimulus_and_then_the_points_that_the_server_gives(http, database):
    seen, times = [], itertools.cycle([500, 3000, 700.25])

    class Watcher(Wavering):
        def respond(self, word, ink):
            seen.append([word, ink])
            return ink, next(times)

        def learn(self, points):
            seen[-1].append(points)

    (played,) = play_agents(http, 1, Watcher)
    rewarded = [row for row in stored(database) if row.word]
    assert seen == [[row.word, row.ink, row.points] for row in rewarded]
    assert [row.rt_ms for row in rewarded[:3]] == [500, None, 700.25]
    assert played.pressed == presses(database)
    assert (played.ending, played.points) == ("finished", sum(row.points for row in rewarded))


@pytest.mark.parametrize("spec", [study_spec(example_design("cued"))])
def test_an_agent_sees_the_cues_or_is_told_that_it_must(http, database):
    seen = []

    class Attentive(Wavering):
        def respond(self, word, ink, cues=None):
            seen.append(cues)
            return ink, 500

    class Unaware(Wavering):
        def respond(self, word, ink):
            return ink, 500

    play_agents(http, 1, Attentive)
    assert seen == [{"font": row.cue1, "frame": row.cue2} for row in stored(database) if row.word]
    with pytest.raises(InputError, match=r"have cues \(font, frame\)"):
        play_agents(http, 1, Unaware)


def test_an_agent_can_fail_training(http):
    class Stubborn(Wavering):
        def train(self, ink):
            return "red", 400

    (played,) = play_agents(http, 1, Stubborn)
    assert (played.ending, len(played.pressed)) == ("screened_out", 3 * 8)


def test_outages_and_lost_replies_cost_no_trial(app, database):
    inner, faults = httpx.WSGITransport(app), itertools.cycle("-l-u---r" + "-" * 9)
    saves = []

    def unreliable(request):
        fault = next(faults)
        if fault == "r":
            raise httpx.ConnectError("refused")
        if fault == "u":
            return httpx.Response(502, text="<h1>Bad gateway</h1>")
        response = inner.handle_request(request)
        if fault == "l":
            raise httpx.ReadError("lost after the commit")
        saves.extend([request] * request.url.path.endswith("responses"))
        return response

    with httpx.Client(
        transport=httpx.MockTransport(unreliable), base_url="http://lvoc.test"
    ) as http:
        (played,) = play_agents(http, 1, trial_by_trial=True)
    assert played.pressed == presses(database)
    assert len(saves) == len(played.pressed) == 60


COLORS = [color.model_dump() | {"name": f"{color.name}ish"} for color in PAPER.colors]
ROLES = {
    role: f"{name}ish" if isinstance(name, str) else [f"{each}ish" for each in name]
    for role, name in PAPER.roles
}


@pytest.mark.parametrize(
    "spec", [study_spec(SHORT | {"colors": COLORS, "roles": ROLES, "deadline_ms": 900})]
)
def test_every_model_plays_a_study_of_its_own_design(http, database):
    for model in BUILT_IN:
        assert play_agents(http, 1, model_agents(model))[0].ending == "finished"
    assert [(run.kind, run.agent_model) for run in stored(database, runs)] == [
        ("agent", model) for model in BUILT_IN
    ]


def test_a_seed_fixes_each_agents_own_seed(http):
    given = []

    def make(setup, seed):
        given.append(seed)
        return Wavering(setup, seed)

    for seed in (1, 1, 2):
        play_agents(http, 2, make, seed=seed)
    assert given[:2] == given[2:4]
    assert len(set(given)) == 4


def test_a_run_keeps_its_agents_parameters_and_seed(http, database):
    seeds = []

    class Tuned(Wavering):
        def __init__(self, setup, seed, rate=0.3, style="calm", cap=math.inf):
            super().__init__(setup, seed)
            seeds.append(seed)

    class Telling(Wavering):
        parameters = MappingProxyType({"threshold": np.float32(1.5)})

    for make in (Tuned, partial(Tuned, rate=0.5), Telling):
        play_agents(http, 1, make)
    found = stored(database, runs)
    assert [run.agent_parameters for run in found] == [
        {"rate": 0.3, "style": "calm", "cap": "inf"},
        {"rate": 0.5, "style": "calm", "cap": "inf"},
        {"threshold": 1.5},
    ]
    assert [run.agent_seed for run in found[:2]] == seeds


@pytest.mark.parametrize(
    "answer", [("mauve", 500), ("red", float("nan")), ("red", -1), "red", None]
)
def test_a_senseless_answer_is_named(http, answer):
    class Senseless(Wavering):
        def respond(self, word, ink):
            return answer

    with pytest.raises(InputError, match="must answer with a colour"):
        play_agents(http, 5, Senseless)


def test_mistakes_are_named_before_anything_enrols(http, database):
    with database.writing() as connection:
        create_study(connection, study_spec(name="draft"))
    for options, message in (
        ({"key": None}, "Set LVOC_AGENT_KEY.*under Export"),
        ({"key": "wrong"}, "missing or wrong.*under Export"),
        ({"study": "other"}, "stroop, draft"),
        ({"name": "two words"}, "agent"),
    ):
        with pytest.raises(InputError, match=message):
            play_agents(http, 1, **options)
    with pytest.raises(InputError, match="no parameter 'speed'"):
        model_agents("lvoc", parameters={"speed": 1})
    with pytest.raises(InputError, match="as in http"):
        play("localhost:8000", Wavering, key="key")
    assert stored(database, runs) == []
    play_agents(http, 1)
    play_agents(http, 1, study="draft")
    assert [run.study_id for run in stored(database, runs)] == [1, 2]


@pytest.mark.parametrize(
    ("reply", "message"), [(503, "No server answers"), (200, "did not answer as lvoc does")]
)
def test_a_wrong_address_is_not_waited_on(reply, message, monkeypatch):
    monkeypatch.setattr(client, "FIRST_CONTACT_SECONDS", 0)
    transport = httpx.MockTransport(lambda request: httpx.Response(reply, text="<html>"))
    with (
        httpx.Client(transport=transport, base_url="http://lvoc.test") as http,
        pytest.raises(InputError, match=message),
    ):
        play_agents(http, 1)


def test_the_docs_agent_plays_from_the_command_line_and_from_python(
    serve, spec, tmp_path, monkeypatch
):
    agent, usage = re.findall(r"```py(?:thon)?\n(.*?)```", DOCS.read_text("utf-8"), re.S)
    (tmp_path / "learner.py").write_text(agent)
    monkeypatch.setenv("LVOC_AGENT_KEY", AGENT_KEY)
    server = serve(spec, worker=False)
    model = f"{tmp_path / 'learner.py'}:InkLearner"
    arguments = ["agents", server.url, "-n", "3", "--model", model, "--set"]
    assert (
        "3 of 3 simulated runs finished"
        in CliRunner().invoke(main, [*arguments, "rate=0.5"]).output
    )
    assert "cannot be called as" in CliRunner().invoke(main, [*arguments, "speed=1"]).output
    exec(agent + usage.replace("http://127.0.0.1:8000", server.url), {})
    with server.database() as database:
        played = stored(database, runs)
    assert [run.agent_model for run in played] == ["InkLearner"] * 6 + ["wsls"] * 3
    assert sorted(run.group for run in played) == [0] * 3 + [20] * 3 + [50] * 3
