"""The rules of Psych-DS that bear on an archive, in place of the official validator."""

import csv
import io
import json
import re

_DATA_FILE = r"data/([a-z]+-[A-Za-z0-9]+)(_[a-z]+-[A-Za-z0-9]+)*_data\.csv"
_SCHEMA_ORG = {"@context", "@type", "name", "description", "citation", "variableMeasured"}


def checked_tables(files):
    """Each data file's rows by its table's name, from an archive that keeps every rule."""
    description = json.loads(files["dataset_description.json"])
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"] and description["description"] and set(description) <= _SCHEMA_ORG
    variables = description["variableMeasured"]
    assert all(each["@type"] == "PropertyValue" and each["description"] for each in variables)
    tables, columns = {}, set()
    for name in (name for name in files if name.startswith("data/")):
        assert re.fullmatch(_DATA_FILE, name)
        header, *rows = _rows(files[name])
        assert len(header) == len(set(header)) and all(map(str.isidentifier, header))
        assert all(len(row) == len(header) for row in rows)
        table = name.removesuffix("_data.csv").rpartition("-")[2]
        tables[table] = [dict(zip(header, row, strict=True)) for row in rows]
        columns |= set(header)
    assert sorted(columns) == sorted(each["name"] for each in variables)
    assert columns == {row[1] for row in _rows(files["codebook.csv"])[1:]}
    return tables


def _rows(content):
    """A byte-order mark stays, and so spoils the first column's name."""
    return list(csv.reader(io.StringIO(content.decode(), newline=""), strict=True))
