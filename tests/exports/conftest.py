import pytest
from click.testing import CliRunner

from lvoc_app.cli.main import main


@pytest.fixture
def lvoc_export(server_settings, database, tmp_path):
    """Run `lvoc export`; `.path` of the result is the file."""

    def run(name, *options, status=0):
        path = tmp_path / name
        arguments = ["export", "--data", str(server_settings.data), "-o", str(path), *options]
        environment = {"LVOC_DATABASE_URL": server_settings.database_url}
        result = CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        result.path = path
        return result

    return run
