"""Texts stored once, under their hash."""

import hashlib

from sqlalchemy import Connection, select

from lvoc.task.design import Design
from lvoc_app.database.connection import upsert
from lvoc_app.database.tables import documents

_designs: dict[str, Design] = {}  # a digest's text never changes


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def store_document(connection: Connection, text: str) -> str:
    digest = digest_of(text)
    insert = upsert(connection, documents).on_conflict_do_nothing()
    connection.execute(insert, {"digest": digest, "text": text})
    return digest


def read_document(connection: Connection, digest: str) -> str | None:
    query = select(documents.c.text).where(documents.c.digest == digest)
    text: str | None = connection.scalar(query)
    return text


def stored_design(connection: Connection, digest: str) -> Design:
    if digest not in _designs:
        _designs[digest] = Design.model_validate_json(read_document(connection, digest) or "")
    return _designs[digest]
