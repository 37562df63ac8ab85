"""Write a file whole or not at all, and never over what is still needed."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from lvoc.errors import InputError

forced = ContextVar("forced", default=False)  # the command line's --force


def refuse_to_replace(path: Path, holds: str) -> None:
    if not forced.get():
        raise InputError(
            f"{path} holds {holds}. It was left as it is. Choose another output, or replace it "
            "with --force on the command line."
        )


@contextmanager
def written_whole(path: Path | str) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    path = Path(path)
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device must be written to, not replaced
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_leftovers(folder: Path, pattern: str) -> None:
    """Remove the scratch files of killed writes to the files whose names match `pattern`."""
    for scratch in folder.glob(f".{'[0-9a-f]' * 8}.{pattern}*"):
        scratch.unlink(missing_ok=True)
