from click.testing import CliRunner

from lvoc_app.cli.main import main
from tests.admin.browsing import Researcher
from tests.serving import PASSWORD


def lvoc_password(data, *arguments, typed=None):
    return CliRunner().invoke(main, ["password", "--data", str(data), *arguments], input=typed)


def test_a_reset_signs_everyone_out_of_a_running_server(app, server_settings):
    admin = Researcher(app).sign_in()
    password = lvoc_password(server_settings.data).output.split()[1]
    assert admin.get("/admin").status_code == 303
    assert admin.post("/admin/sign-in", {"password": PASSWORD}).status_code == 403
    assert admin.sign_in(password).get("/admin").status_code == 200


def test_a_typed_password_must_be_long_enough(app, server_settings):
    refused = lvoc_password(server_settings.data, "--ask", typed="short\n" * 2)
    assert refused.exit_code == 1 and "at least 8 characters" in refused.output
    accepted = lvoc_password(server_settings.data, "--ask", typed="long enough\n" * 2)
    assert "long enough" not in accepted.output
    assert Researcher(app).sign_in("long enough").get("/admin").status_code == 200


def test_the_wrong_folder_is_refused_and_not_created(tmp_path):
    assert "There is no lvoc data" in lvoc_password(tmp_path / "typo").output
    assert not (tmp_path / "typo").exists()
