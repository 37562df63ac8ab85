import subprocess
import sys
from xml.etree import ElementTree

import pytest

from lvoc.reports.key import key_html
from lvoc.task.design import PAPER
from lvoc.task.examples import EXAMPLES

SVG = "{http://www.w3.org/2000/svg}"


def entries(design):
    parts = list(ElementTree.fromstring(key_html(design)))
    return {term.text: meaning for term, meaning in zip(parts[::2], parts[1::2], strict=True)}


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_has_a_key_with_pictures(name):
    key = entries(EXAMPLES[name].design)
    assert {"Maltransfer", "BOTH", "WR CONTROL", EXAMPLES[name].design.factor} <= set(key)
    assert key["BOTH"].findall(f"{SVG}svg")
    assert " style=" not in key_html(EXAMPLES[name].design)


def test_a_stimulus_is_in_its_ink_and_its_word_stays_text():
    red, *others = PAPER.colors
    design = PAPER.changed(colors=[red.changed(word="<ROT>"), *others])
    first = next(entries(design)["BOTH"].iter(f"{SVG}text"))
    assert (first.text, first.get("fill")) == ("<ROT>", others[0].ink)


def test_a_web_worker_can_show_the_key_cheaply():
    heavy = "{'pandas', 'numba', 'matplotlib'}"
    code = f"import sys, lvoc.reports.key; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
