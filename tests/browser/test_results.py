import pandas as pd

from tests.jobs.working import play_agents
from tests.serving import PASSWORD

LOADED = "[...document.querySelectorAll('figure img')].filter(img => img.naturalWidth).length"
FIT_MS = 300_000  # the first fit on a machine compiles the kernels


def test_results_arrive_without_a_reload_and_every_page_is_accessible(
    serve, http, page, accessible
):
    (played,) = play_agents(http, 1)
    admin = f"{serve().url}/admin"
    page.goto(f"{admin}/runs/{played.participant}")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="The parameters of LVOC").wait_for(timeout=FIT_MS)
    page.wait_for_function(f"() => {LOADED} === 5")
    accessible(page)

    page.get_by_role("link", name="Results", exact=True).click()
    page.get_by_text("Totals over 1 participant").wait_for()
    page.wait_for_function(f"() => {LOADED} === 3")
    accessible(page)

    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_label("Table", exact=True).select_option("fits")
    accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    assert list(pd.read_csv(download.value.path())["participant"]) == [played.participant] * 3

    for path in ("studies/stroop/report", "studies/stroop/results?kind=live", "gallery"):
        page.goto(f"{admin}/{path}")
        accessible(page)
