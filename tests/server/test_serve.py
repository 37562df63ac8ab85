import mimetypes
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from click.testing import CliRunner
from werkzeug.security import check_password_hash

from lvoc_app.cli.main import main
from lvoc_app.database.credentials import PASSWORD_HASH, read_secret
from lvoc_app.server import listener
from lvoc_app.server.factory import create_app
from lvoc_app.server.listener import chosen_web_server
from lvoc_app.settings import ServerSettings
from lvoc_app.studies.file import study_toml
from lvoc_app.studies.store import change_study
from tests.admin.browsing import study_in
from tests.serving import AGENT_KEY, PASSWORD, Player, eventually, everything, study_spec


def test_the_first_start_prints_the_link_and_a_password_that_is_stored_hashed(serve, tmp_path):
    server = serve(settings=ServerSettings(tmp_path / "first"), prepared=False)
    assert f"{server.url}/s/stroop" in server.log.read_text()
    assert server.url.startswith("http://127.0.0.1:")
    (password,) = re.findall(r"Password +(\S+)", server.log.read_text())
    server.kill()
    server.start()
    assert server.log.read_text().count(password) == 1
    with server.database() as database, database.reading() as connection:
        assert check_password_hash(read_secret(connection, PASSWORD_HASH), password)
        assert password not in str(everything(database))
        assert database.file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("web_server", ["gunicorn", "waitress"])
def test_a_run_is_served_and_leaves_no_address_or_secret_behind(serve, web_server):
    who = "5a9d64f5f6dfdd0001eaa73d"
    spec = study_spec(recruiting={"recruiter": "prolific"})
    server = serve(spec, arguments=["--web-server", web_server])
    started = server.log.read_text()
    with httpx.Client(base_url=server.url, timeout=60) as http:
        http.get(f"/s/stroop?PROLIFIC_PID={who}").raise_for_status()
        player = Player(http)
        player.enrol(parameters={"PROLIFIC_PID": who})
        assert player.play()["farewell"]["ending"] == "finished"
    with socket.create_connection(("127.0.0.1", server.port)) as raw:
        raw.sendall(b"not HTTP at all\r\n\r\n")
        assert b" 400 " in raw.recv(100)
    logged = server.log.read_text().removeprefix(started)
    assert not [
        each for each in ("127.0.0.1", who, player.token, PASSWORD, AGENT_KEY) if each in logged
    ]
    with server.database() as database:
        assert "127.0.0.1" not in str(everything(database))


@pytest.mark.parametrize("how", ["ctrl-c", "terminate", "kill"])
def test_stopping_leaves_no_process(serve, spec, how):
    server = serve(spec)
    with httpx.Client(base_url=server.url, timeout=60) as http:
        player = Player(http)
        player.enrol()
        player.play()
    eventually(lambda: len(server.background_processes()) > 2)  # a fit is under way
    started = psutil.Process(server.process.pid).children(recursive=True)
    if how == "ctrl-c":
        os.killpg(server.process.pid, signal.SIGINT)
    else:
        getattr(server.process, how)()
    assert server.process.wait(60) == (-signal.SIGKILL if how == "kill" else 0)

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    eventually(lambda: not any(map(alive, started)), seconds=60)
    assert "Traceback" not in server.log.read_text()


def test_a_restart_with_a_study_file_never_undoes_edits_in_the_form(
    server_settings, database, spec, tmp_path, monkeypatch
):
    def restart(**changes):
        (tmp_path / "study.toml").write_text(study_toml(spec.changed(**changes)), "utf-8")
        arguments = [
            "--data",
            server_settings.data,
            "--port",
            0,
            "--study",
            tmp_path / "study.toml",
        ]
        return CliRunner().invoke(main, ["serve", *map(str, arguments)]).output

    monkeypatch.setattr(listener, "serve", lambda *_: None)
    with database.writing() as connection:
        change_study(connection, spec.name, spec.changed(title="From the form"))
    assert re.search("Kept in stroop .* title", restart(demographics="optional"))
    assert "Nothing was changed" in restart(title="From the file")
    served = study_in(database).spec
    assert (served.title, served.demographics) == ("From the form", "optional")


def test_a_port_in_use_is_explained_before_a_password_is_spent(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(main, ["serve", "--data", f"{tmp_path}/new", "--port", port])
    assert "Address already in use" in result.output
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("lvoc_app.cli.main", {"flask", "numpy", "pydantic"}),
        ("lvoc_app.server.listener", {"numba", "matplotlib"}),
    ],
)
def test_what_must_start_quickly_imports_nothing_heavy(module, heavy):
    pages = "import flask, lvoc_app.admin; lvoc_app.admin.register(flask.Flask('a'))" * (
        "server" in module
    )
    script = f"import sys, {module}\n{pages}\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not heavy & set(loaded)


@pytest.mark.parametrize(
    ("platform", "expected"), [("linux", "gunicorn"), ("darwin", "waitress"), ("win32", "waitress")]
)
def test_only_where_forking_is_safe_is_gunicorn_the_default(monkeypatch, platform, expected):
    monkeypatch.setattr(sys, "platform", platform)
    assert chosen_web_server(None) == expected


def test_a_missing_web_server_is_explained_before_a_password_is_spent(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "waitress", None)
    arguments = ["serve", "--data", f"{tmp_path}/new", "--web-server", "waitress"]
    assert "pip install waitress" in CliRunner().invoke(main, arguments).output
    assert not (tmp_path / "new").exists()


def test_scripts_are_javascript_whatever_the_system_says(server_settings, database):
    mimetypes.add_type("text/plain", ".js")
    client = create_app(server_settings, database).test_client()
    with client.get("/static/task/main.js") as script:
        assert script.mimetype == "text/javascript"


def test_a_researcher_s_models_reach_the_server_by_their_whole_paths(tmp_path, monkeypatch):
    def start(*models):
        arguments = ["serve", "--data", f"{tmp_path}/data", "--port", "0"]
        return CliRunner().invoke(main, arguments + [f"--model={each}" for each in models]).output

    served = []
    monkeypatch.setattr(listener, "serve", lambda settings, *_: served.append(settings.models))
    monkeypatch.chdir(Path(__file__).parents[2] / "docs" / "examples")
    assert "has no class Wrong" in start("q_learning.py:Wrong")
    assert "plan.models" in start("hybrid")
    start("q_learning.py:QLearner", "./q_learning.py:QLearner")
    assert served == [(f"{Path.cwd()}/q_learning.py:QLearner",)]
