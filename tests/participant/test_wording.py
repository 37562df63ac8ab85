import pytest

from lvoc_app.participant.wording import Wording
from lvoc_app.studies.spec import StudySpec


def said(name, text=None, **settings):
    return Wording(StudySpec.parse({"texts": {name: text} if text else {}} | settings))(name)


def test_plain_texts_stay_text_around_their_slots():
    html = said("break_points", "<b>{points}</b> & { }")
    assert html == '&lt;b&gt;<span data-fill="points"></span>&lt;/b&gt; &amp; { }'


def test_markdown_has_no_raw_html_script_link_or_image():
    text = "# Hi\n<script>x</script> [a](javascript:x) ![b](c.png) [lab](https://lab.example)"
    html = said("consent", text)
    assert html.startswith("<h2>Hi</h2>")
    assert not any(bad in html for bad in ("<script", 'href="javascript', "<img"))
    assert '<a href="https://lab.example" target="_blank" rel="noopener noreferrer">' in html


def test_the_texts_follow_the_design():
    assert "about 25 minutes" in said("welcome").striptags()
    html = said("instructions", design={"deadline_ms": 1500})
    assert "<strong><data value=1.5>1.5</data> seconds</strong>" in html


@pytest.mark.parametrize(("rate", "money"), [("0.005", "0.5"), ("0.00025", "0.025"), (1, "100")])
def test_the_rate_is_exact(rate, money):
    assert f"<data value={money} data-currency=GBP>" in said(
        "bonus", payment={"bonus_per_point": rate, "currency": "GBP"}
    )
