import io
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc.task.columns import Column
from lvoc_app.exports.formats import as_csv, as_parquet, as_zip

COLUMNS = (Column("number", "float64", ""), Column("typed", "str", "", private=True))


def frame(number=1.5, typed="text"):
    return pd.DataFrame({"number": [number], "typed": [typed]})


@given(
    st.floats(0, 1e10), st.text(st.characters(codec="utf-8", exclude_characters="\0'"), min_size=1)
)
def test_a_csv_changes_nothing_but_for_apostrophes(number, typed):
    content = b"".join(as_csv([frame(number, typed)], COLUMNS))
    read = pd.read_csv(
        io.BytesIO(content),
        keep_default_na=False,
        dtype={"typed": str},
    )
    assert read.loc[0, "number"] == number
    assert read.loc[0, "typed"].replace("'", "") == typed
    assert read.loc[0, "typed"][0] not in "=+-@\t\r0123456789"


@pytest.mark.parametrize(
    ("write", "read", "complaint"),
    [
        (lambda frames: as_parquet(frames, COLUMNS, {}), pd.read_parquet, pa.ArrowInvalid),
        (
            lambda frames: as_zip({"a.csv": as_csv(frames, COLUMNS)}, huge=False),
            zipfile.ZipFile,
            zipfile.BadZipFile,
        ),
    ],
)
def test_what_a_failed_export_has_sent_does_not_open(write, read, complaint):
    def failing():
        yield frame()
        raise OSError("the database went away")

    sent = io.BytesIO()
    with pytest.raises(OSError, match="went away"):
        sent.writelines(write(failing()))
    assert sent.tell()
    with pytest.raises(complaint):
        read(sent)
