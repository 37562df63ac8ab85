import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from lvoc_app.cli.main import main
from tests.docs import command_page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")))
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_shell_examples_use_real_commands_and_options(page):
    for line in "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\w+=\S+ )*(?:\S*/)?lvoc (.+)", line):
            command, words = main, shlex.split(found[1], comments=True)
            while isinstance(command, click.Group):
                command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
            _, unused, _ = command.make_parser(
                click.Context(command, **main.context_settings)
            ).parse_args(words)
            assert not unused, line


def test_every_command_and_option_is_documented():
    assert command_page.PAGE.read_text() == command_page.text(), command_page.__doc__


def test_every_environment_variable_is_documented():
    sources = "".join(file.read_text() for file in (ROOT / "app").rglob("*.py"))
    documented = re.findall(r"^\| `(LVOC_\w+)`", (ROOT / "docs/deployment.md").read_text(), re.M)
    assert set(re.findall(r"LVOC_[A-Z_]+", sources)) == set(documented)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]
