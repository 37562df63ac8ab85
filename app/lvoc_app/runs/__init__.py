"""Enrol, record, finish and erase: the only code that writes a participant's data."""
