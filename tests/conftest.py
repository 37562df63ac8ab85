import os
import signal
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx
import hypothesis
import jinja2
import pytest

from lvoc_app.settings import ServerSettings

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests must never reach a real study.
for name in [name for name in os.environ if name.startswith("LVOC_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def shared():
    """The folder of reference values and other people's data, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared) is not here")
    return folder


@pytest.fixture(scope="session")
def missing():
    """Call with how to add a program that is not here: a skip, but a failure in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def postgres(missing):
    from tests.postgres import Postgres, find_postgres

    if not find_postgres():
        missing("PostgreSQL is not installed; add it with: apt-get install postgresql")
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def backend():
    """Mark a test with `on_both_databases` to run it on PostgreSQL as well."""
    return "sqlite"


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both_databases"):
        metafunc.parametrize("backend", ["sqlite", "postgres"])


@pytest.fixture
def server_settings(backend, request, tmp_path):
    from tests.serving import AGENT_KEY, PASSWORD

    url = request.getfixturevalue("postgres").new_database() if backend == "postgres" else None
    return ServerSettings(tmp_path / "data", url, admin_password=PASSWORD, agent_key=AGENT_KEY)


@pytest.fixture
def spec():
    """The study that `database`, `app` and `http` start with; override it for another."""
    from tests.serving import study_spec

    return study_spec()


@pytest.fixture
def database(server_settings, spec, monkeypatch):
    from lvoc_app.database import credentials
    from lvoc_app.server.startup import prepare

    # A real server's hash is slow on purpose, and would be most of a short test's time.
    quick_hash = partial(credentials.generate_password_hash, method="scrypt:512:8:1")
    monkeypatch.setattr(credentials, "generate_password_hash", quick_hash)
    with closing(prepare(server_settings, spec).database) as database:
        yield database


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return jinja2.FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture
def app(server_settings, database, compiled_templates):
    from lvoc_app.server.factory import create_app

    app = create_app(server_settings, database)
    app.jinja_env.bytecode_cache = compiled_templates
    return app


@pytest.fixture
def http(app):
    """A client of the app in this process."""
    with httpx.Client(transport=httpx.WSGITransport(app), base_url="http://lvoc.test") as client:
        yield client


@pytest.fixture
def serve(server_settings):
    """Start `lvoc serve` under gunicorn: `serve(spec).url`."""
    from tests.serving import Server

    started = []

    def start(spec=None, settings=server_settings, **options):
        started.append(Server(settings, spec, **options))
        return started[-1].start()

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def player(http):
    """A person who has just enrolled."""
    from tests.serving import Player

    player = Player(http)
    player.enrol().raise_for_status()
    return player
