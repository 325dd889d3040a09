"""Runs the tests in Godot. Usage: run.py ERGO [--accept] [NAME]...

A script's error leaves Godot running, or ends it with 0, so each run has a time limit and is judged by what it prints.
--accept writes the expectations that are missing.
"""

import difflib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from server import TOKEN, Server, make_certificates

TESTS = Path(__file__).resolve().parent
ADD_ON = TESTS.parent
GODOT = ("timeout", "--signal=KILL", "120", str(ADD_ON / "godot.sh"), "--no-header", "--audio-driver", "Dummy")
HEADLESS = (*GODOT, "--headless", "--fixed-fps", "60")
# Where an error came from, and what a run with a server says besides.
NOISE = re.compile(r"\s+(at: |\[\d+\] |GDScript backtrace)|WARNING: ERGO: reconnecting|ERGO: reconnected")
PRESET = """[preset.0]
name="pack"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/architecture="x86_64"
"""


def output_of(command: Sequence[str], folder: Path, server: Server | None = None) -> str:
    variables = (server.variables if server else dict(os.environ)) | {"XDG_DATA_HOME": str(folder.parent)}
    variables |= {"XDG_CONFIG_HOME": str(folder.parent), "XDG_CACHE_HOME": str(folder.parent)}
    pipe, lines = subprocess.PIPE, []
    with subprocess.Popen(
        command, cwd=folder, env=variables, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as godot:
        assert godot.stdin and godot.stdout
        for line in godot.stdout:
            if server and line.startswith("SERVER "):
                disturb(server, line.split()[1])
                print(file=godot.stdin, flush=True)
            elif not NOISE.match(line):
                lines.append(line)
    return "".join(lines) + (f"exit {godot.returncode}\n" if godot.returncode else "")


def disturb(server: Server, command: str) -> None:
    assert server.process
    if command == "RESTART":
        server.stop()
        server.start()
    elif command == "FREEZE":
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
    else:
        server.process.send_signal(signal.SIGCONT)


def run_editor(project: Path, *arguments: str) -> None:
    said = output_of((*GODOT, "--headless", *arguments), project)
    if re.search(r"ERROR|^exit ", said, re.MULTILINE):
        raise SystemExit(said)


class Suite:
    def __init__(self, ergo: Path, folder: Path) -> None:
        self.ergo, self.folder, self.project = ergo, folder, folder / "project"
        self.digests: set[str] = set()
        shutil.copytree(ADD_ON / "demo", self.project)
        run_editor(self.project, "--import")
        # The demo's settings make a declaration with no type an error. Tests need none.
        for script in sorted(self.project.glob("*.gd")):
            run_editor(self.project, "--check-only", "--script", script.name)
        settings = self.project / "project.godot"
        settings.write_text(settings.read_text().replace("untyped_declaration=2", "untyped_declaration=0"))
        shutil.copytree(TESTS, self.project / "tests")

    def in_process(self, name: str) -> str:
        return self.compared(output_of((*HEADLESS, "--script", f"tests/{name}.gd"), self.project))

    def remote(self, name: str, settings: Sequence[str] = ()) -> str:
        server = Server(self.ergo, Path(tempfile.mkdtemp(dir=self.folder)), list(settings), secure=False)
        server.variables |= {"ERGO_CA": str(self.folder / "ca.pem"), "ERGO_TOKEN": TOKEN}
        try:
            command = (*HEADLESS, "--script", f"tests/{name}.gd", "--", f"127.0.0.1:{server.port}")
            return self.compared(output_of(command, self.project, server))
        finally:
            server.stop()

    def secure(self, name: str) -> str:
        make_certificates(self.folder)
        files = (f"tls_cert={self.folder / 'server.pem'}", f"tls_key={self.folder / 'server.key'}")
        return self.remote(name, (*files, f"play_token={TOKEN}"))

    def exported(self, name: str) -> str:
        game = Path(tempfile.mkdtemp(dir=self.folder))
        (self.project / "export_presets.cfg").write_text(PRESET)
        (self.project / "private.toml").write_text('password = "not for players"')
        run_editor(self.project, "--export-pack", "pack", str(game / "game.pck"))
        if b"private.toml" in (game / "game.pck").read_bytes():
            return "the pack has a file that is no plan\n"
        shutil.copytree(self.project / "addons", game / "addons")
        return self.compared(output_of((*HEADLESS, "--main-pack", "game.pck", "--script", f"tests/{name}.gd"), game))

    def drawn(self, name: str) -> str:
        command = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1152x648x24", *GODOT, "--fixed-fps", "60")
        said = output_of((*command, "--disable-vsync", "--script", f"tests/{name}.gd"), self.project)
        for picture in self.project.glob("picture.png"):
            shutil.copy(picture, ADD_ON.parents[1] / "target/godot-demo.png")
        # The rest is about the graphics driver.
        return "".join(re.findall(r"^(?:SCRIPT ERROR|drawn|end|exit ).*\n", said, re.MULTILINE))

    def documented(self, name: str) -> str:
        """Follows the Godot page, in an empty project. A block that begins by naming a file is that file."""
        project = self.folder / "empty"
        project.mkdir()
        (project / "project.godot").write_text("config_version=5\n")
        subprocess.run((ADD_ON / "install.sh", project, "--quiet"), env=os.environ | {"PROFILE": "dev"}, check=True)
        page = (ADD_ON / "README.md").read_text()
        for block in re.findall(r"^```(?:toml|gdscript|ini)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
            path = project / block.partition("\n")[0].split("res://")[1]
            path.parent.mkdir(exist_ok=True)
            path.write_text(block)
        shutil.copy(TESTS / f"{name}.gd", project)
        run_editor(project, "--import")
        return output_of((*HEADLESS, "--script", f"{name}.gd"), project)

    def in_editor(self, name: str) -> str:
        """An editor that has never run before shows no add-on's help, but this one has."""
        plugin = 'name="test"\ndescription=""\nauthor=""\nversion=""'
        (self.project / "tests/plugin.cfg").write_text(f'[plugin]\n{plugin}\nscript="{name}.gd"')
        with (self.project / "project.godot").open("a") as settings:
            print('[editor_plugins]\nenabled=PackedStringArray("res://tests/plugin.cfg")', file=settings)
        said = output_of((*GODOT, "--headless", "--editor"), self.project)
        return "".join(re.findall(r"^(?:SCRIPT ERROR|help: |exit ).*\n", said, re.MULTILINE))

    def compared(self, said: str) -> str:
        """Every run of the demo must have the same history."""
        self.digests.update(re.findall(r"^DIGEST .*", said, re.MULTILINE))
        return said if len(self.digests) > 1 else re.sub(r"DIGEST .*\n", "", said)


def main() -> int:
    ergo, *rest = sys.argv[1:]
    names, failed = {it for it in rest if it != "--accept"}, 0
    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(Path(ergo).resolve(), Path(folder))
        ways: list[tuple[Callable[[str], str], str]] = [
            (suite.in_process, "agents crowd time reload mistakes town"),
            (suite.remote, "agents crowd reload town"),
            (suite.secure, "server"),
            (suite.exported, "agents town"),
            (suite.documented, "first_guard"),
            (suite.drawn, "picture"),
            (suite.in_editor, "help"),
        ]
        runs = [(way, name) for way, listed in ways for name in listed.split() if name in names or not names]
        for way, name in runs:
            said, expected = way(name), TESTS / f"{name}.expected"
            if "--accept" in rest and not expected.exists():
                expected.write_text(said)
            difference = "".join(difflib.unified_diff(expected.read_text().splitlines(True), said.splitlines(True)))
            print("FAIL" if difference else "ok  ", f"{name}, {way.__name__}\n{difference}", end="", flush=True)
            failed += bool(difference)
    print(f"godot: {len(runs) - failed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    sys.exit(main())
