"""Where a server keeps its data and how it is reached, from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from lvoc.errors import InputError

DATABASE_NAME = "lvoc.sqlite3"


@dataclass(frozen=True)
class ServerSettings:
    data: Path
    database_url: str | None = field(default=None, repr=False)
    admin_password: str | None = field(default=None, repr=False)
    agent_key: str | None = field(default=None, repr=False)
    public_url: str | None = None
    proxies: int = 0
    models: tuple[str, ...] = ()  # a researcher's own, as FILE.py:NAME with the whole path


def load_settings(data: Path | None, environ: Mapping[str, str] = os.environ) -> ServerSettings:
    public_url = environ.get("LVOC_PUBLIC_URL", "").rstrip("/") or None
    if public_url and urlsplit(public_url).scheme not in ("http", "https"):
        raise InputError("LVOC_PUBLIC_URL must start with https:// or http://")
    proxies = environ.get("LVOC_PROXIES") or "0"
    if not proxies.isdecimal():
        raise InputError("LVOC_PROXIES must be a whole number, such as 1")
    return ServerSettings(
        data=(data or user_data_path("lvoc", appauthor=False)).resolve(),
        database_url=environ.get("LVOC_DATABASE_URL") or None,
        admin_password=environ.get("LVOC_ADMIN_PASSWORD") or None,
        agent_key=environ.get("LVOC_AGENT_KEY") or None,
        public_url=public_url,
        proxies=int(proxies),
    )


def shipped(folder: str) -> Path:
    """`static`, `templates` or `migrations`: at a checkout's top, or in the package in a wheel."""
    inside = Path(__file__).parent / folder
    return inside if inside.is_dir() else inside.parents[2] / folder
