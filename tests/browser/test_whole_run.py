"""The whole job: a person plays, and the lab signs in, sees the results and exports the trials."""

import csv
import random
from contextlib import closing

from tests.browser.network import Network
from tests.browser.studies import ServedStudy
from tests.serving import PASSWORD, SHORT, study_spec

BRISK = {"feedback_ms": 30, "blank_ms": 20, "training_correct_ms": 30, "training_wrong_ms": 30}
PAPER_TRIALS = 80 + 520
LOADED = "[...document.querySelectorAll('figure img')].filter(img => img.naturalWidth).length"
FIT_MS = 300_000  # the first fit on a machine compiles the kernels


def pays_for_the_ink(phase, word, ink):
    """The paper's rule, written out apart from the server's."""
    by_ink, by_word = ink in ("red", "blue"), word in ("red", "yellow")
    if phase == "transfer" and word in ("white", "orange", "brown", "pink"):
        return ink in ("white", "orange")
    return by_ink != by_word


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def see_the_results(page, accessible, admin, participant):
    """They arrive without a reload, and every page of them is accessible."""
    page.goto(f"{admin}/runs/{participant}")
    page.get_by_label("Admin password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="The parameters of LVOC").wait_for(timeout=FIT_MS)
    page.wait_for_function(f"() => {LOADED} === 5")
    accessible(page)

    page.get_by_role("link", name="Results", exact=True).click()
    page.get_by_text("Totals over 1 participant").wait_for()
    page.wait_for_function(f"() => {LOADED} === 3")
    accessible(page)
    for path in ("studies/stroop/report", "studies/stroop/results?kind=agent", "gallery"):
        page.goto(f"{admin}/{path}")
        accessible(page)

    page.goto(f"{admin}/studies/stroop/exports")
    page.get_by_label("Table", exact=True).select_option("fits")
    accessible(page)
    fits = downloaded(page, page.get_by_role("button", name="Download", exact=True))
    assert [fit["participant"] for fit in fits] == [participant] * 3


def test_a_person_plays_and_the_lab_sees_the_results_and_exports_the_trials(
    serve, new_person, page, accessible
):
    design = SHORT | BRISK | {"deadline_ms": 30_000}
    spec = study_spec(design, payment={"bonus_per_point": "0.01"})
    study, chance, breaks = ServedStudy(serve(spec), "stroop"), random.Random(1), []

    def think(word, ink):
        person.page.wait_for_timeout(chance.uniform(210, 270))
        return chance.choice([word, ink])

    with closing(Network(study.server.url)) as network:
        person = new_person(network.url)
        person.on("consent", "Tab", "Enter")
        person.on("vision", "Tab", "Space", "Enter")
        person.on("keys", *spec.design.keys)
        assert "$1.00 for every 100 points" in person.at("instructions")
        person.press("Tab", "Enter")
        person.on("quiz", "Tab", "ArrowDown", "ArrowDown", "Tab", "ArrowDown", "Tab", "Space")
        person.press("Tab", "ArrowDown", "Enter")
        person.start("training").play(8).start("ready").play(16, think)
        breaks.append(person.at("break"))
        person.start("break").play(7, think).see()
        person.page.reload()
        person.start("paused").play(9, think)
        for _ in range(2):
            breaks.append(person.at("break"))
            person.start("break").play(10, think)
        assert person.code("finished") == study.code("finished")
        person.page.wait_for_selector("[data-debrief] p")
    assert sum(map(len, network.bodies)) / len(person.pressed) * PAPER_TRIALS < 250_000

    see_the_results(page, accessible, f"{study.server.url}/admin", study.run().participant)
    rows = downloaded(page, page.get_by_role("link", name="Download trials (CSV)"))
    assert [(row["word"] or None, row["ink"], row["key"]) for row in rows] == person.pressed
    stakes = {"training": 0, "mapping_color": 5, "mapping_word": 5, "transfer": 10}
    assert [row["phase"] for row in rows] == [
        phase for phase, count in zip(stakes, (8, 16, 16, 20), strict=True) for _ in range(count)
    ]
    assert [int(row["trial"]) for row in rows] == [*range(1, 9), *range(1, 53)]
    assert [place for place, row in enumerate(rows) if row["reshown"] == "1"] == [8 + 16 + 7]
    points = dict.fromkeys(stakes, 0)
    for row in rows[8:]:
        phase, word, ink = row["phase"], row["word"], row["ink"]
        paid = row["response"] == (ink if pays_for_the_ink(phase, word, ink) else word)
        assert (person.keys[row["response"]], int(row["points"])) == (
            row["key"],
            paid * stakes[phase],
        )
        assert float(row["rt_ms"]) > 200
        points[phase] += int(row["points"])

    assert f"earned {points['mapping_color']} points" in breaks[0]
    assert f"earned {points['mapping_word']} points" in breaks[1]
    assert "points" not in breaks[2]
    total, ending = sum(points.values()), person.at("finished")
    assert f"{points['transfer']} points from part 3 on, and {total} in all" in ending
    assert f"bonus is ${total / 100:.2f}" in ending
