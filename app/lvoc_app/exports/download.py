"""Stream an export from a low-priority process, since a web worker shares its GIL with saves."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Generator

from sqlalchemy import URL

from lvoc_app.exports.request import ExportRequest

CHUNK_BYTES = 1 << 18
# An unclosed quote stops a CSV reader, should a proxy hide that the connection broke.
BROKEN_OFF = b'\n"THE EXPORT FAILED HERE, AND THIS FILE IS INCOMPLETE. Download it again.'


class ExportFailed(Exception):
    """Raised through the web server, which then drops the connection instead of ending it."""


def stream_export(url: URL, request: ExportRequest) -> Generator[bytes, None, None]:
    """The file's bytes. Closing the generator ends the process."""
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdin and child.stdout
            with child.stdin:
                pickle.dump((url, request), child.stdin)  # arguments would show the password
            started = False
            while chunk := os.read(child.stdout.fileno(), CHUNK_BYTES):
                started = True
                yield chunk
            if child.wait():
                if started:
                    yield BROKEN_OFF
                raise ExportFailed(f"the export's process ended with status {child.returncode}")
        finally:
            child.kill()


def _write(url: URL, request: ExportRequest) -> None:
    from lvoc_app.database.connection import Database
    from lvoc_app.exports.export import export
    from lvoc_app.exports.selection import selection_for

    with Database(url).reading() as connection:
        for chunk in export(connection, selection_for(connection, request), request):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    from lvoc_app.exports.priority import lower_priority

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    lower_priority()
    _write(*pickle.load(sys.stdin.buffer))
