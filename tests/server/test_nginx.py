"""The deployment page's own nginx configuration, with HTTPS, at the root and under a sub-path."""

import os
import re
import resource
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from http.client import HTTPSConnection
from pathlib import Path

import httpx
import pytest

from tests.serving import PASSWORD, Player, eventually

PAGE = Path(__file__).parents[2] / "docs" / "deployment.md"
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
    "-addext subjectAltName=IP:127.0.0.1,IP:::1 -keyout privkey.pem -out fullchain.pem"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def has_ipv6():
    with suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True


def configuration(folder, plain, secure, upstream, prefix):
    """The page's file, moved to loopback and to a folder of the test's."""
    (text,) = re.findall(r"```nginx\n(.+?)```", PAGE.read_text(), re.DOTALL)
    spools = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = " ".join(f"{name}_temp_path {folder}/{name};" for name in spools)
    ipv6 = "listen [::1]" if has_ipv6() else "#"
    for old, new in {
        "user www-data;": "daemon off;" + "user root;" * (os.geteuid() == 0),
        "worker_processes auto": "worker_processes 1",
        "/run/nginx.pid": f"{folder}/pid",
        "http {": f"http {{ {paths}",
        "listen 80 ": f"listen 127.0.0.1:{plain} ",
        "listen 443 ": f"listen 127.0.0.1:{secure} ",
        "listen [::]:80 ": f"{ipv6}:{plain} ",
        "listen [::]:443 ": f"{ipv6}:{secure} ",
        "/etc/letsencrypt/live/stroop.example.org": str(folder),
        "https://stroop.example.org": f"https://127.0.0.1:{secure}",
        "127.0.0.1:8000": f"127.0.0.1:{upstream}",
        "location / {\n": f"location {prefix}/ {{\n",
    }.items():
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.fixture
def nginx(serve, spec, server_settings, missing, tmp_path, request, prefix):
    """Its ports for HTTP and HTTPS, and a context that trusts its certificate."""
    if not shutil.which("nginx"):
        missing("nginx is not installed; add it with: apt-get install nginx-light")
    plain, secure = free_port(), free_port()
    public_url = f"https://127.0.0.1:{secure}{prefix}"
    server = serve(spec, replace(server_settings, public_url=public_url, proxies=1), worker=False)
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    file = tmp_path / "nginx.conf"
    file.write_text(configuration(tmp_path, plain, secure, server.port, prefix))
    as_systemd_does = 'ulimit -Sn 1024; exec nginx -e stderr -c "$0"'
    process = subprocess.Popen(["sh", "-c", as_systemd_does, file])
    request.addfinalizer(lambda: (process.terminate(), process.wait()))
    eventually(lambda: (tmp_path / "pid").exists())
    return plain, secure, ssl.create_default_context(cafile=tmp_path / "fullchain.pem")


@pytest.mark.parametrize("prefix", [""])
def test_1100_people_are_served_at_once_and_any_link_arrives(nginx):
    plain, secure, trust = nginx
    for host in ["127.0.0.1"] + ["[::1]"] * bool(has_ipv6()):
        link = f"http://{host}:{plain}/s/stroop?id=ann"
        reply = httpx.get(link, verify=trust, follow_redirects=True, timeout=120)
        assert (reply.status_code, reply.url) == (
            200,
            f"https://127.0.0.1:{secure}/s/stroop?id=ann",
        )
        httpx.get(f"https://{host}:{secure}/healthz", verify=trust, timeout=120).raise_for_status()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with ExitStack() as stack:
        people = [
            HTTPSConnection("127.0.0.1", secure, timeout=60, context=trust) for _ in range(1100)
        ]
        for person in people:
            stack.enter_context(closing(person)).connect()
        for person in (people[0], people[-1]):
            person.request("GET", "/healthz")
            assert person.getresponse().status == 200


@pytest.mark.parametrize("prefix", ["", "/lab/stroop"])
def test_a_study_runs_behind_nginx(nginx, prefix):
    _, secure, trust = nginx
    origin = f"https://127.0.0.1:{secure}"
    transport = httpx.HTTPTransport(verify=trust, retries=8)
    options = {"transport": transport, "follow_redirects": True, "timeout": 120}
    with httpx.Client(base_url=origin + prefix, **options) as http:
        pages = [http.get("/")]
        assert pages[0].url == f"{origin}{prefix}/s/stroop"
        player = Player(http)
        player.enrol()
        assert player.play()["farewell"]["ending"] == "finished"
        form = http.get("/admin")
        (token,) = re.findall(r'name="csrf_token" value="(.+?)"', form.text)
        http.post(form.url, data={"csrf_token": token, "password": PASSWORD}).raise_for_status()
        pages += [http.get("/admin/"), http.get("/admin/studies/stroop/recruiting")]
        assert f"{origin}{prefix}/s/stroop" in pages[-1].text
        links = {link for page in pages for link in re.findall(r'(?:href|src)="(/.*?)"', page.text)}
        assert len(links) > 8
        for link in links:
            assert link.startswith(f"{prefix}/")
            http.get(origin + link.replace("&amp;", "&")).raise_for_status()
        assert len(http.get("/admin/studies/stroop/download").text.splitlines()) == 61
        assert [(c.secure, c.path) for c in http.cookies.jar] == [(True, f"{prefix}/admin")]
