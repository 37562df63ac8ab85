"""Get the programs that the tests drive: from Debian when root, else Playwright's own browser."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.postgres import find_postgres

# A developer adds these by choice, since they are large. In CI, a test fails without its program.
ONLY_IN_CI = {
    "nginx-light": "nginx",
    "openssl": "openssl",
    "firefox-esr": "firefox-esr",
    "webkit2gtk-driver": "WebKitWebDriver",
    "xvfb": "Xvfb",
    "r-base-core": "Rscript",
}
SERVICE_POLICY = Path("/usr/sbin/policy-rc.d")


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def no_services_started():
    """Debian starts a server as it installs one, unless this script answers 101."""
    if SERVICE_POLICY.exists():  # the machine's own policy stands
        yield
        return
    SERVICE_POLICY.write_text("#!/bin/sh\nexit 101\n")
    try:
        SERVICE_POLICY.chmod(0o755)
        yield
    finally:
        SERVICE_POLICY.unlink()


def main():
    found = {"chromium": find_chromium(), "postgresql": find_postgres()}
    if os.environ.get("CI"):
        found |= {package: shutil.which(program) for package, program in ONLY_IN_CI.items()}
    absent = [package for package, path in found.items() if not path]
    if absent and os.geteuid() == 0 and shutil.which("apt-get"):
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        install = ["install", "--yes", "--no-install-recommends", "fonts-liberation", *absent]
        with no_services_started():
            for arguments in (["update"], install):
                subprocess.run(["apt-get", "--quiet=2", *arguments], env=environment, check=True)
    elif "chromium" in absent:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    main()
