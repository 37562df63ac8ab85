"""A throwaway PostgreSQL server."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_postgres():
    """The folder that holds initdb, or None."""
    on_path = shutil.which("initdb")
    found = [on_path] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found[-1]).resolve().parent if found else None


class Postgres:
    def __init__(self, within=None):
        self.programs = find_postgres()
        self.folder = Path(tempfile.mkdtemp(prefix="lvoc-pg-", dir=within))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.numbers = itertools.count()
        self._run("initdb", "--no-sync", "--auth=trust", "--username=lvoc", "--encoding=UTF8")
        self.start()

    def start(self):
        # No test cuts the power, and a recovery would sync every earlier test's files.
        options = f"-c listen_addresses='' -c fsync=off -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self):
        name = f"test{next(self.numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://lvoc@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self.programs / program, "-D", self.folder / "data", *arguments],
            user=self.user,
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
