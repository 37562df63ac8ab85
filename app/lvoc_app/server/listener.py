"""Listen, and serve the app with gunicorn, or with waitress where forking is absent or unsafe."""

import os
import signal
import socket
import sys
from importlib.util import find_spec
from typing import Literal

from flask import Flask

from lvoc.errors import InputError
from lvoc_app.database.connection import POOL_SIZE, Database
from lvoc_app.server.factory import LARGEST_REQUEST, create_app
from lvoc_app.server.keeper import background_worker
from lvoc_app.settings import ServerSettings

WebServer = Literal["gunicorn", "waitress"]
MOST_CONNECTIONS = 4000
MEMORY_FOLDER = "/dev/shm"


def chosen_web_server(asked: WebServer | None) -> WebServer:
    # gunicorn forks. Windows cannot, and macOS's own libraries crash in a forked process.
    name = asked or ("waitress" if sys.platform in ("win32", "darwin") else "gunicorn")
    if not find_spec(name):
        raise InputError(f"The web server {name} is not installed. Add it with: pip install {name}")
    return name


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise InputError(f"Cannot listen on {host}:{port}: {why}. Try --port or --host.") from None


def local_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(
    settings: ServerSettings, database: Database, listener: socket.socket, web_server: WebServer
) -> None:
    """Serve until stopped. With gunicorn this ends in `SystemExit`, in forked workers too."""
    with background_worker(settings):
        app = create_app(settings, database)
        database.close()  # no connection may cross a fork
        # A save that holds the write lock must not wait 5 ms for each turn behind an admin page.
        sys.setswitchinterval(0.0005)
        _allow_many_files()
        if web_server == "waitress":
            _run_waitress(app, listener)
        else:
            # SQLite has one writer, and threads of one process queue for it without sleeping.
            _run_gunicorn(app, listener, 1 if database.file else min(os.cpu_count() or 1, 2))


def _allow_many_files() -> None:
    """Each connection is an open file, and macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = max(soft, min(2 * MOST_CONNECTIONS, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _run_waitress(app: Flask, listener: socket.socket) -> None:
    import waitress

    waitress.serve(
        app,
        sockets=[listener],
        threads=POOL_SIZE,
        connection_limit=500,  # Windows watches at most 512 sockets
        max_request_body_size=2 * LARGEST_REQUEST,
        clear_untrusted_proxy_headers=False,  # the app decides, by LVOC_PROXIES
    )


def _run_gunicorn(app: Flask, listener: socket.socket, processes: int) -> None:
    from gunicorn.app.base import BaseApplication

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes,
        "worker_class": "gthread",
        "threads": POOL_SIZE,
        "worker_connections": MOST_CONNECTIONS,
        "keepalive": 30,
        "graceful_timeout": 3,
        "forwarded_allow_ips": "",  # the app decides, by LVOC_PROXIES
        "loglevel": "error",  # its warnings name clients' addresses
        "control_socket_disable": True,
        "worker_int": _stop_once,
        # Its heartbeat touches a file at every request, which on a disk slows each commit.
        "worker_tmp_dir": MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None,
    }

    class Embedded(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)
            # Each request reads some twenty settings, and gunicorn finds each by a failed look-up.
            self.cfg.__dict__ |= {name: each.get() for name, each in self.cfg.settings.items()}

        def load(self) -> Flask:
            return app

    Embedded().run()


def _stop_once(worker: object) -> None:
    """Ctrl-C reaches a web worker twice: from the terminal, and then from gunicorn's master."""
    for each in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(each, lambda *_: None)  # SIG_IGN complains of one that is already pending
