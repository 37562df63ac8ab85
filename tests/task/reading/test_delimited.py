import re

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lvoc
from lvoc import InputError


def lines(text, change):
    return "\n".join(change(number, line) for number, line in enumerate(text.splitlines()))


def german(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(text):
    return lines(text, lambda _, line: ",".join(f'"{cell}"' for cell in line.split(",")))


SAVED_AS = {
    "Excel in Germany": lambda t: german(t).replace("\n", "\r\n").encode("cp1252"),
    "Excel's CSV UTF-8": lambda t: t.encode("utf-8-sig"),
    "Excel's Unicode text": lambda t: t.replace(",", "\t").encode("utf-16"),
    "an old Mac": lambda t: t.replace("\n", "\r"),
    "sep line": lambda t: "sep=;\n" + german(t),
    "write.csv": lambda t: lines(quoted(t), lambda n, x: f'"{n or ""}",{x}').replace(',""', ",NA"),
    "write.table": lambda t: lines(
        t.replace(",,", ",NA,NA").replace(",", " "), lambda n, x: f'"{n}" {x}' if n else x
    ),
    "trailing delimiters": lambda t: lines(t, lambda n, x: x + "," * bool(n)),
    "capitals": lambda t: re.sub(r"\b[a-z_]{3,}\b", lambda word: word[0].upper(), t),
    "spaces": lambda t: t.replace(",", " ,\u00a0"),
    "words for headings": lambda t: t.replace("rt_ms", "RT (ms)"),
    "NA": lambda t: t.replace(",,", ",NA,#N/A"),
    "a time-out spelled out": lambda t: t.replace(",,", ",timeout,3000"),
    "percentages": lambda t: t.replace(",20,", ",20%,").replace(",0,", ",0 %,"),
    "fractions": lambda t: t.replace(",20,", ",0.2,"),
    "empty rows": lambda t: t.replace("778\n", "778\n\n,,,,,,\n   \n,,\n") + "\n\n",
    "a title": lambda t: 'Stroop, "pilot"\n\n' + t,
    "shuffled": lambda t: "\n".join([t.splitlines()[0], *t.splitlines()[:0:-1]]),
    "two files joined": lambda t: t.replace("José,0,2,", t.splitlines()[0] + "\nJosé,0,2,"),
    "thousands commas": lambda t: t.replace("1395.5", '"1,395.5"').replace("2100", '"2,100"'),
    "thousands points": lambda t: german(t).replace("1395", "1.395").replace("2100", "2.100"),
    "an accent apart": lambda t: t.replace("é,0,520", "e\u0301,0,520"),
    "an ID's case": lambda t: t.replace("José,0,520", "josé,0,520"),
    "notes": lambda t: lines(t, lambda n, x: x + (',"a, ""b""\nc"' if n else ",notes")),
}


def test_the_design_supplies_the_rest(read, text):
    trials = read(text).astype(object)
    columns = ["participant", "phase", "phase_trial", "rewarded_task", "choice", "points"]
    assert trials[columns].values.tolist() == [
        ["007", "mapping_color", 1, "wr", "wr", 5],
        ["007", "mapping_word", 1, "cn", "cn", 5],
        ["007", "transfer", 1, "wr", "timeout", 0],
        ["007", "transfer", 2, "cn", "cn", 10],
        ["José", "mapping_color", 2, "cn", "cn", 5],
        ["José", "transfer", 200, "wr", "other", 0],
    ]
    assert trials["trial_type"].dropna().tolist() == ["both", "either_color", "wr_control"]
    assert trials["rt_ms"].dropna().tolist() == [1395.5, 778, 1002.25, 640.125, 2100]
    assert set(trials["kind"]) == {"imported"}


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_reads_the_same(read, text, way):
    assert SAVED_AS[way](text) != text
    assert read(SAVED_AS[way](text)).equals(read(text))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.395", "778"], [1395, 778]),
        (["1,395", "778"], [1395, 778]),
        (["778.125", "640"], [778.125, 640]),
        (["778,125", "1 395,5"], [778.125, 1395.5]),
        (["778,5", "640.5"], [778.5, 640.5]),
        (["1.4e3", "778 ms"], [1400, 778]),
    ],
)
def test_a_columns_cells_settle_what_a_mark_means(read, cells, values):
    rows = [f"a;0;{k};pink;blue;blue;{cell}" for k, cell in enumerate(cells, 1)]
    text = "\n".join(["participant;group;trial;word;ink;response;rt_ms", *rows])
    assert read(text)["rt_ms"].tolist() == values


def test_rows_are_counted_as_a_spreadsheet_does(read, text):
    content = "A title\n\n" + text.replace("778\n", "778\n\n  \n").replace("pink,blue", "pink,bleu")
    with pytest.raises(InputError, match=r"trials.csv: row 10: ink is 'bleu'"):
        read(content)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[:-12], "row 7 has 5 cells where the header has 7"),
        (lambda t: t.replace("rt_ms", "rt"), "there is no column rt_ms"),
        (lambda t: lines(t, lambda n, x: x + ",Ink"), "two columns named ink"),
        (lambda t: t.splitlines()[0], "there are no trials"),
        (lambda t: "", "is empty"),
        (lambda t: bytes(range(256)), "is not text"),
        (lambda t: lines(t, lambda n, x: x + ("," + '"' * (n == 2))), "never closed"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(read, text, change, message):
    with pytest.raises(InputError, match=message):
        read(change(text))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.integers(0, 260), st.integers(0, 12), st.text(',;"\n.-e09x ٣\0é', max_size=4))
def test_damage_gives_a_table_or_a_message(read, text, at, cut, inserted):
    try:
        outcome = len(read(text[:at] + inserted + text[at + cut :]))
    except InputError as error:
        outcome = str(error).startswith("trials.csv: ")
    assert outcome


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path, encoding):
    rows = "".join(f"Œ€,20,{trial},red,blue,blue,900\n" for trial in range(321, 341))
    text = "participant,group,trial,word,ink,response,rt_ms\n" + rows
    (tmp_path / "trials.csv").write_text(text, encoding)
    assert lvoc.read_trials(tmp_path / "trials.csv")["participant"][0] == "Œ€"


@pytest.mark.parametrize(
    "row",
    [
        "007,20,,,,,",
        "007,20,,,,space,5120",
        "007,NULL,NULL,NULL,NULL,NULL,NULL",
        "END OF FILE",
        '"END OF FILE",,,,,,',
        "# collected in 2024, by the lab",
    ],
)
def test_a_row_that_is_no_trial_is_skipped_wherever_it_is(row, text, read):
    header, *rows = text.splitlines()
    pd.testing.assert_frame_equal(read("\n".join([header, row, *rows, row])), read(text))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("#1,20,322,green,red,green", "row 8 has 6 cells"),
        ("#1", "row 8 has 1 cells"),
        ("007,20,323,,,,", "row 8: ink is empty"),
    ],
)
def test_a_damaged_trial_is_never_taken_for_a_comment(row, message, text, read):
    with pytest.raises(lvoc.InputError, match=message):
        read(text + row)


@pytest.mark.parametrize("rows", [slice(2, 3), slice(2, None)])
def test_rs_row_names_are_found_when_the_first_row_is_a_time_out(rows, text, read):
    header, *lines = text.splitlines()
    numbered = [f'"{number}",{line}' for number, line in enumerate(lines[rows], 1)]
    expected = read("\n".join([header, *lines[rows]]))
    pd.testing.assert_frame_equal(read("\n".join([header, *numbered])), expected)
    ended = [f"{line}," for line in lines[rows]]
    pd.testing.assert_frame_equal(read("\n".join([header, *ended])), expected)


def test_seconds_in_one_phase_are_refused(text, read):
    with pytest.raises(lvoc.InputError, match="007's median is 1 in transfer, so these are sec"):
        read(text.replace("1002.25", "1.00225"))
