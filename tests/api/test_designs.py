"""Every example design, through the API."""

from collections import Counter

import pytest

from lvoc.task.examples import EXAMPLES, example_design
from lvoc.task.schedule import kinds
from lvoc_app.database.tables import runs
from tests.serving import Player, stored, study_spec


@pytest.mark.parametrize(
    "spec", [study_spec(each.design) for each in EXAMPLES.values()], ids=EXAMPLES
)
def test_a_run_is_stored_and_scored_as_its_design_says(player, database, spec):
    told = []

    def name_the_ink(trial):
        told.append(trial)
        return trial["ink"]

    status = player.play(name_the_ink)
    (run,), rows = stored(database, runs), stored(database)
    wanted = Counter()
    for kind in kinds(spec.design, run.group, run.turn):
        wanted[kind.phase, kind.type, kind.pays, kind.stake] += kind.trials
    rewarded = [row for row in rows if row.phase != "training"]
    assert Counter((r.phase, r.trial_type, r.rewarded_task, r.stake) for r in rewarded) == wanted
    for row, trial in zip(rows, told, strict=True):
        assert row.points == trial["stake"] * (trial["answer"] == trial["ink"])
        assert row.points == row.stake * (row.rewarded_task == "cn" and row.payable is not False)
        assert list((trial["cues"] or {}).values()) == [cue for cue in (row.cue1, row.cue2) if cue]
    assert any(row.payable is False for row in rows) == spec.design.probabilistic
    assert sum(status["run"]["phase_points"].values()) == run.points == sum(r.points for r in rows)


@pytest.mark.parametrize("spec", [study_spec(example_design("within"))])
def test_orders_are_taken_in_turn_and_a_blocks_name_stays_on_the_server(http, database):
    for _ in range(6):
        status = (player := Player(http)).enrol().text + str(player.play())
        assert "transfer" not in status
    orders = {
        tuple(dict.fromkeys(row.phase for row in stored(database) if row.run_id == run.id))
        for run in stored(database, runs)
    }
    assert len(orders) == 6


ROTATING = example_design("cued").changed(counterbalance=True)


@pytest.mark.parametrize("spec", [study_spec(ROTATING)], ids=["cued"])
def test_a_groups_next_person_meets_the_cues_in_other_roles(http, database):
    for player in (Player(http) for _ in range(6)):
        player.enrol()
        player.play(blocks=2)
    turns = {run.id: run.turn for run in stored(database, runs)}
    naming = [row for row in stored(database) if row.word and row.rewarded_task == "cn"]
    assert {(turns[row.run_id], row.cue2) for row in naming} == {(0, "box"), (1, "oval")}
