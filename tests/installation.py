"""Installs BridgeBeats into clean environments outside the checkout, and tries the demo there."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import requests

from bridgebeats.supervisor import ports
from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.environment import isolated_environment
from tests.fixtures.postgres_server import unprivileged
from tests.fixtures.service import Process
from tests.fixtures.waiting import wait_until

UV = str(Path(sys.executable).with_name("uv"))
VERSIONS = ("3.11", "3.13")
PAGES = ("/", "/radio/", "/admin/", "/api/docs")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True, cwd=CODE_ROOT)


def usable_python(python, scratch):
    """That interpreter, or a copy of it if it lives in a home that the unprivileged user cannot enter."""
    ask = "import sys; print(sys.base_prefix); print('python%d.%d' % sys.version_info[:2])"
    prefix, name = subprocess.check_output([python, "-c", ask], text=True).splitlines()
    prefix = Path(prefix)
    if unprivileged() and not all(folder.stat().st_mode & 0o001 for folder in (prefix, *prefix.parents)):
        skipped = shutil.ignore_patterns("site-packages", "test", "config-*", "share")
        prefix = shutil.copytree(prefix, scratch / name, symlinks=True, ignore=skipped)
    return prefix / "bin" / name


def found_pythons():
    for version in VERSIONS:
        found = subprocess.run(
            [UV, "python", "find", "--system", "--no-project", "--no-python-downloads", version],
            capture_output=True,
            text=True,
        )
        if found.returncode:
            print(f"Python {version} is not on this machine. Name an interpreter to check it too.")
        else:
            yield found.stdout.strip()


def dockerfile(instruction):
    """What follows each such instruction, in order."""
    return re.findall(rf"^{instruction} (.*)", (CODE_ROOT / "Dockerfile").read_text(), re.MULTILINE)


class Installation:
    def __init__(self, home, python, source):
        self.home = home
        self.bin = home / "venv" / "bin"
        uv("venv", "--python", python, home / "venv")
        self.install(source)
        if owner := unprivileged():
            subprocess.run(["chown", "-hR", f"{owner['user']}:{owner['group']}", home], check=True)
        (home / "settings.py").write_text("raise SystemExit('A file in the working folder was imported')")
        self.url = f"http://{ports.LOOPBACK}:{ports.free_port()}"
        self.environment = {
            **{name: value for name, value in isolated_environment().items() if name.endswith("_URL")},
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "PORT": self.url.rpartition(":")[2],
            "LD_LIBRARY_PATH": str(python.parent.parent / "lib"),
        }

    def install(self, source):
        self.pip_install(source)

    def pip_install(self, *arguments):
        uv("pip", "install", "--python", self.bin / "python", "--link-mode", "copy", *arguments)

    def up_command(self):
        return [self.bin / "bridgebeats", "up"]

    def is_healthy(self):
        return requests.get(f"{self.url}/healthz").ok

    def options(self, **variables):
        return {"cwd": self.home, "env": self.environment | variables, **unprivileged()}

    def check(self):
        up = Process([*self.up_command(), "--demo"], self.home / "up.log", **self.options())
        try:
            wait_until(lambda: "deezer.com" in up.output or not up.running, timeout=180, interval=0.2)
            links = re.findall(r"https://\S+", up.output)
            self.serves_styled_pages(re.search(r"Password: +(\S+)", up.output)[1])
            self.resolves(links[0])
            assert self.is_healthy()
            assert up.stop() == 0
            assert "Traceback" not in up.output
            assert "Restarting" not in up.output
        except BaseException:
            print(up.output)
            raise
        finally:
            up.kill()
        self.resolves(links[1])
        self.resolves(links[2], PATH=str(self.bin))  # no Redis program to be found

    def serves_styled_pages(self, password):
        with requests.Session() as browser:
            browser.trust_env = False
            browser.get(f"{self.url}/admin/login/")
            form = {
                "username": "admin",
                "password": password,
                "csrfmiddlewaretoken": browser.cookies["csrftoken"],
            }
            browser.post(f"{self.url}/admin/login/?next=/admin/", form)
            for path in PAGES:
                page = browser.get(self.url + path, allow_redirects=False)
                assert page.status_code == 200, (path, page.status_code)
                assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
                assert any(".css" in asset for asset in assets), f"{path} has no style sheet"
                for asset in assets:
                    assert browser.get(self.url + asset).status_code == 200, asset

    def resolves(self, link, **variables):
        command = [self.bin / "bridgebeats", "lookup", "--demo", "--json", link]
        output = subprocess.check_output(command, timeout=120, **self.options(**variables))
        assert json.loads(output)["links"].keys() >= {"spotify", "applemusic", "tidal", "deezer"}, output


class DockerfileInstallation(Installation):
    """Follows the Dockerfile with no engine. It uses this machine's Python, Redis and `nobody`."""

    def install(self, source):
        (folder := self.home / "src").mkdir()
        for *names, target in map(str.split, dockerfile("COPY")):
            for name in names:
                (shutil.copytree if (source / name).is_dir() else shutil.copy)(source / name, folder / target)
        for words in map(str.split, dockerfile("RUN pip install --no-cache-dir")):
            self.pip_install("--directory", folder, *words)
        shutil.rmtree(folder)

    def up_command(self):
        [entry_point], [arguments] = dockerfile("ENTRYPOINT"), dockerfile("CMD")
        return [
            self.bin / json.loads(entry_point)[-1],
            *json.loads(arguments.replace("0.0.0.0", ports.LOOPBACK)),
        ]

    def is_healthy(self):
        [check] = dockerfile("HEALTHCHECK .* CMD")
        program, *arguments = json.loads(check)
        return subprocess.run([self.bin / program, *arguments], **self.options()).returncode == 0


def main():
    parser = ArgumentParser(prog="scripts/check-wheel", description=__doc__)
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", help="default: 3.11 and 3.13, where present")
    parser.add_argument("--quick", action="store_true", help="only the Dockerfile's steps, on this Python")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bridgebeats-wheel-", dir="/tmp") as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        sources = {"the Dockerfile": (DockerfileInstallation, CODE_ROOT)}
        if not options.quick:
            uv("build", "--wheel", "--out-dir", scratch)
            sources["the wheel"] = Installation, next(scratch.glob("*.whl"))
            sources["the git URL"] = Installation, f"git+{CODE_ROOT.as_uri()}"
        for given in options.pythons or ([sys.executable] if options.quick else found_pythons()):
            python = usable_python(given, scratch)
            for label, (kind, source) in sources.items():
                kind(Path(tempfile.mkdtemp(dir=scratch)), python, source).check()
                print(f"Installed from {label} on {python.name}: the demo works.", flush=True)


if __name__ == "__main__":
    main()
