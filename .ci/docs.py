#!/usr/bin/env python3
"""Runs the plans and commands in the README and docs/ as they are written, and checks every link.

Each page gets a folder and a demo server of its own. A block that begins with a comment naming a file is written to
that file. Usage: docs.py PATH_TO_ERGO
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# docker/test.sh runs the first's commands, and the clients' tests compile the second's snippets.
TESTED_ELSEWHERE = {"deployment.md", "engines.md"}
# Measurements that take minutes. Only their flags are checked.
SLOW = re.compile(r"ergo (load(?!.*--server)|experiment|tune)\b")


@contextmanager
def serving(command: str, folder: str, variables: dict[str, str]) -> Iterator[tuple[str, str]]:
    arguments = [*shlex.split(command), "--until-stdin-ends", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"]
    pipe, quiet = subprocess.PIPE, variables | {"ERGO_LOG": "warn"}
    with subprocess.Popen(arguments, cwd=folder, env=quiet, stdin=pipe, stdout=pipe, text=True) as server:
        lines = [server.stdout.readline() for _ in range(3 if "--demo" in command else 2) if server.stdout]
        if not all(lines):
            raise AssertionError(f"no server from: {command}")
        yield lines[0].split()[1], lines[1].split("//")[1].strip()
        server.communicate()
    if server.returncode != 0:
        raise AssertionError(f"exit {server.returncode} from: {command}")


def commands(block: str) -> Iterator[str]:
    pending = ""
    for line in block.replace("\\\n", "").splitlines():
        pending += line + "\n"
        if pending.count("'") % 2 == 0:
            yield pending.strip().replace("cargo run --release --", "ergo")
            pending = ""


def run(command: str, folder: str, variables: dict[str, str]) -> str:
    if command.startswith("ergo serve"):
        with serving(command, folder, variables):
            return ""
    if not command or command.startswith(("cargo ", "python3 ", "clients/")):
        return ""
    script = f"{command.split('  #')[0]} --help" if SLOW.match(command) else command
    ran = subprocess.run(["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
    if ran.returncode != int(command.endswith("# fails")):
        raise AssertionError(f"exit {ran.returncode} from: {command}\n{ran.stdout}{ran.stderr}")
    return ran.stdout


def run_page(page: Path, variables: dict[str, str]) -> None:
    serve = "ergo serve --demo=survival --in-memory"
    with tempfile.TemporaryDirectory() as folder, serving(serve, folder, variables) as ports:
        for name in ["plans", "tests"]:
            Path(folder, name).symlink_to(ROOT / name)
        printed, variables = "", variables | {"ERGO_SERVER": ports[0]}
        for language, block in BLOCK.findall(page.read_text()):
            if named := re.match(r"[#;] (\S+\.\w+)\n", block):
                Path(folder, named[1]).write_text(block)
                if "[[drive]]" in block:
                    run(f"ergo check --strict {named[1]}", folder, variables)
            elif language == "sh":
                block = block.replace("127.0.0.1:50051", ports[0]).replace("127.0.0.1:50052", ports[1])
                printed = "".join(run(command, folder, variables) for command in commands(block))
            elif language != "mermaid" and (language != "text" or block not in printed):
                raise AssertionError(f"this block names no file, and the commands before did not print it:\n{block}")


def broken_links(page: Path) -> Iterator[str]:
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            yield f"{page.relative_to(ROOT)}: a broken link to {path}#{anchor}"


def main() -> int:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ERGO_")}
    variables["PATH"] = f"{Path(sys.argv[1]).resolve().parent}:{variables['PATH']}"
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    faults = [fault for page in [*pages, *ROOT.glob("clients/*/README.md")] for fault in broken_links(page)]
    for page in (page for page in pages if page.name not in TESTED_ELSEWHERE):
        try:
            run_page(page, variables)
        except AssertionError as fault:
            faults.append(f"{page.relative_to(ROOT)}: {fault}")
    print("\n".join(faults) or f"{len(pages)} pages are in order")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
