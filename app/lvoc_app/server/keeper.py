"""Keep one background worker alive for exactly as long as the server.

This is a process of its own, since gunicorn reaps every child that it has. Each process here
learns of its parent's death, even by kill -9, from the closing of a pipe.
"""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lvoc_app.settings import ServerSettings

RESTART_SECONDS = 1
STOP_SECONDS = 3


@contextmanager
def background_worker(settings: ServerSettings) -> Iterator[None]:
    owner = os.getpid()
    keeper = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE)
    assert keeper.stdin
    pickle.dump(settings, keeper.stdin)  # not as arguments, which every user can read
    keeper.stdin.flush()
    try:
        yield
    finally:
        if os.getpid() == owner:  # gunicorn's forked workers leave through here too
            keeper.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                keeper.wait(2 * STOP_SECONDS)


def _keep(settings: ServerSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server stops us, in order
    stopping = threading.Event()

    def await_server() -> None:
        sys.stdin.buffer.read()
        stopping.set()

    threading.Thread(target=await_server, daemon=True).start()
    while not stopping.is_set():
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=(settings,))
        worker.start()
        while not stopping.wait(RESTART_SECONDS) and worker.is_alive():
            pass
        worker.terminate()
        worker.join(STOP_SECONDS)
        worker.kill()
        worker.join()


def _work(settings: ServerSettings) -> None:
    def await_keeper() -> None:
        keeper = multiprocessing.parent_process()
        assert keeper
        keeper.join()
        os._exit(1)

    threading.Thread(target=await_keeper, daemon=True).start()
    from lvoc_app.database.erasure import keep_erasing
    from lvoc_app.jobs.worker import work

    threading.Thread(target=keep_erasing, args=(settings,), daemon=True).start()
    work(settings)


if __name__ == "__main__":
    _keep(pickle.load(sys.stdin.buffer))
