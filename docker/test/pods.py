"""Runs the image with the variables and mounts of each pod that the API server took. No kubelet is involved."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from containers import CONFINED, DOCKER, IMAGE, MANAGE_TOKEN, attempt, check, inspect, logs, require, run, wait_until

NO_DATABASE = "postgres://ergo@127.0.0.1/ergo"


def objects_in(text: str) -> Iterator[Any]:
    while text := text.lstrip():
        found, end = json.JSONDecoder().raw_decode(text)
        yield found
        text = text[end:]


def make_files(folder: Path) -> None:
    """What the pods' Secrets and ConfigMaps would hold, all in one folder."""
    folder.mkdir()
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", str(folder / "tls.key"))
    run("openssl", "req", "-x509", *key, "-subj", "/CN=ergo", "-out", str(folder / "tls.crt"))
    (folder / "tls.key").chmod(0o644)
    shutil.copy(folder / "tls.crt", folder / "ca.crt")
    (folder / "tokens").write_text(f"manage {MANAGE_TOKEN}\n")
    shutil.copy(DOCKER.parent / "plans/guard.toml", folder)


def check_pod(path: Path, files: Path) -> None:
    [owner] = [it for it in objects_in(path.read_text()) if it["kind"] in ("Pod", "Deployment")]
    pod = (owner if owner["kind"] == "Pod" else owner["spec"]["template"])["spec"]
    [ergo] = [it for it in pod.get("initContainers", []) + pod["containers"] if it["name"] == "ergo"]
    secrets = {"ERGO_DATABASE_URL": NO_DATABASE, "ERGO_MANAGE_TOKEN": MANAGE_TOKEN}
    variables = {it["name"]: it.get("value", secrets.get(it["name"], "")) for it in ergo["env"]}
    options = [f"--env={name}={value}" for name, value in variables.items()]
    options += [f"--volume={files}:{it['mountPath']}:ro" for it in ergo["volumeMounts"] if it.get("readOnly")]
    # Docker turns IPv6 off, even on loopback.
    options.append("--sysctl=net.ipv6.conf.all.disable_ipv6=0")
    container = run("docker", "run", "--detach", *CONFINED, "--network=none", *options, IMAGE)

    if "ERGO_DATABASE_URL" in variables:
        # The settings and their files are all checked before the database is tried.
        wait_until("the server has stopped", lambda: not inspect(container)["State"]["Running"])
        require("cannot use the database" in logs(container), logs(container))
    else:
        wait_until("it is ready", lambda: attempt("docker", "exec", container, "ergo", "health").returncode == 0, 20)
        if path.name.startswith("embedded"):
            for host in ("127.0.0.1", "[::1]"):
                run("docker", "exec", container, "ergo", "health", f"--server={host}:50051")
    check("is ignored" not in logs(container), f"the server takes the settings of {path.name.partition('.')[0]}")
    run("docker", "rm", "--force", "--volumes", container)


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    files = paths[0].parent / "files"
    make_files(files)
    for path in paths:
        check_pod(path, files)
