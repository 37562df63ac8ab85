import pytest

from tests.admin.browsing import Researcher


@pytest.fixture
def visitor(app):
    """A browser that has not signed in."""
    return Researcher(app)


@pytest.fixture
def admin(app):
    """A signed-in browser."""
    return Researcher(app).sign_in()


@pytest.fixture(autouse=True)
def in_no_time(monkeypatch):
    """Let players send whole blocks at once without being flagged for it."""
    monkeypatch.setattr("lvoc_app.runs.flags.CLOCK_TOLERANCE", 1)
