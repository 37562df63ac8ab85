import pandas as pd
import pytest

import lvoc
from lvoc import Design, InputError
from lvoc.task.columns import MINIMAL
from lvoc.task.table_design import design_of

OWN = Design(
    mapping_trials=32,
    transfer_trials=100,
    groups=(10, 30),
    transfer_stake=7,
    deadline_ms=4000,
    counterbalance=True,
)


@pytest.fixture(scope="module")
def counterbalanced():
    return lvoc.simulate(n=16, seed=2, design=OWN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pink,blue,blue", "pink,blue,teal", "row 6: response is 'teal', which is not a colour"),
        ("321,red,blue", "321,red,red", "row 4: RED in red is not a stimulus of transfer"),
        ("20,1,brown,green", "20,1,red,blue", "row 2: RED in blue is a stimulus of transfer, but"),
        ("20,1,brown", "20,1,", "row 2: no word in green is not a stimulus"),
        ("20,322", "20,321", "row 5: participant 007 already has trial '321' in row 4"),
        ("20,322", "50,322", "row 5: participant 007 has the group '50', but '20' in row 2"),
        (",20,", ",0,", "row 5: participant 007 has 1 EITHER trials, but group 0 gets 0"),
        (",20,", ",70,", "row 2: group is '70', not a whole number from 0 to 50"),
        ("20,1,", "20,0,", "row 2: trial is '0', not a whole number from 1"),
        ("520", "521", "row 7: trial is 521, but the design has 520"),
        ("José,0,2,", ",0,2,", "row 6: participant is empty"),
        ("778", "", "row 3: rt_ms is empty, but there is a response"),
        ("778", "-778", "row 3: rt_ms is '-778', which is negative"),
        ("778", "fast", "row 3: rt_ms is 'fast', not a number"),
        ("778", "7780", "row 3: rt_ms is '7780', past the deadline of 3000 ms"),
        (",,", ",,800", "row 4: rt_ms is '800', but response is empty"),
    ],
)
def test_a_mistake_is_refused_with_its_row_and_cause(read, text, old, new, message):
    with pytest.raises(InputError, match=message):
        read(text.replace(old, new))


def test_one_participant_in_seconds_is_enough_to_refuse(read, text):
    with pytest.raises(InputError, match=r"row 6: .* participant José's median .* are seconds"):
        read(text.replace("640.125", "0.640").replace("2100", "2.1"))


def test_groups_numbered_from_one_are_not_taken_for_percentages():
    trials = lvoc.simulate("wsls", 3, seed=0)[list(MINIMAL)]
    trials.attrs = {}
    with pytest.raises(InputError, match="has 40 EITHER trials, but group 2 gets 4"):
        lvoc.read_trials(trials.assign(group=trials["group"].map({0: 1, 20: 2, 50: 3})))


def test_ids_stay_apart_and_in_natural_order(read, text):
    header, row = text.splitlines()[:2]
    ids = ["p10", "7", "P2", "007", "p2", "NA", "891e3"]
    trials = read("\n".join([header, *(row.replace("007", name) for name in ids)]))
    assert trials["participant"].tolist() == ["007", "7", "891e3", "NA", "P2", "p2", "p10"]


def test_a_counterbalanced_csv_is_read_alone(read, counterbalanced):
    trials = read(counterbalanced.sample(frac=1, random_state=0).to_csv(index=False))
    pd.testing.assert_frame_equal(trials, counterbalanced)
    assert design_of(trials) == OWN


def test_the_minimal_columns_and_the_design_give_each_participants_roles(read, counterbalanced):
    trials = read(counterbalanced[list(MINIMAL)][::-1].to_csv(index=False), design=OWN)
    columns = trials.columns.drop("kind")
    pd.testing.assert_frame_equal(trials[columns], counterbalanced[columns])


def test_a_files_own_rules_stand_against_a_given_design(read, counterbalanced):
    other = OWN.changed(counterbalance=False, transfer_stake=1)
    trials = read(counterbalanced.to_csv(index=False), design=other)
    assert trials.equals(counterbalanced)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("ink", "rde", "ink is 'rde', which is not a colour"),
        ("rewarded_task", "cn", "rewarded_task is cn, which does not pay"),
        ("trial_type", "neither", "trial_type is neither, but its word and ink make it both"),
        ("phase", "warm-up", "phase is 'warm-up', not one of"),
    ],
)
def test_one_odd_row_of_a_full_table_is_found(read, counterbalanced, column, value, message):
    trials = counterbalanced.astype({column: object})
    place = trials.index[trials["trial_type"] == "both"][100]
    trials.loc[place, column] = value
    with pytest.raises(InputError, match=f"row {place + 2}: {message}"):
        read(trials.to_csv(index=False))


def test_a_phase_column_shows_a_transfer_only_design(read):
    design = Design(phases=("training", "transfer"))
    text = lvoc.simulate("wsls", 3, seed=0, design=design)[[*MINIMAL, "phase"]].to_csv(index=False)
    assert design_of(read(text)) == design


def test_a_group_outside_the_given_design_is_refused(read, text):
    with pytest.raises(InputError, match=r"row 2: group is 20, but the design has \[0, 50\]"):
        read(text, design=Design(groups=(0, 50)))


def test_the_reference_participants_are_read(shared):
    trials = lvoc.read_trials(shared / "data" / "participants.csv")
    assert trials.groupby("phase", observed=True).size().tolist() == [480, 480, 600]
    assert design_of(trials) == Design()
