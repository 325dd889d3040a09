#!/usr/bin/env python3
"""Takes each safeguard out of a copy of the last commit, and shows that the simulation then fails.

Usage: .ci/plant_faults.py [NUMBER]...    See docs/simulation.md.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COPY = ROOT / "target/planted"
# What goes wrong, the file, the safeguard, and what stands in for it.
FAULTS = [
    ("a replica that is cut off keeps its games", "server/host/machine.rs", "=> self.hand_over(now)", "=> {}"),
    (
        "a reconnect waits for the store",
        "server/host/machine.rs",
        "is_last_driven(it, &open)",
        "is_last_driven(it, &open) && false",
    ),
    (
        "a deleted plan cannot be replayed",
        "server/host/open_stream.rs",
        "{ Versions::RetiredToo }",
        "{ Versions::Present }",
    ),
    ("an address is taken for an identity", "store/servers.rs", "{random:016x}", ""),
    (
        "a world that the store has lost counts as taken over",
        "store/checkpoints.rs",
        "_ => !tables.is_retired(&record.name, record.lease)?",
        "_ => false",
    ),
    (
        "a version's number can stand for another text",
        "protocol/stream.rs",
        "if frame.digests.is_empty()",
        "if true",
    ),
    (
        "replicas keep the versions that the store has lost to themselves",
        "server/runtime/plan_cache.rs",
        "for (key, plan) in doubted {",
        "for (key, plan) in doubted.into_iter().take(0) {",
    ),
    (
        "a reconnect is given an earlier lease's world",
        "store/worlds.rs",
        "_ if last_epoch == 0 => Ok(())",
        "_ if true => Ok(())",
    ),
    (
        "a save can be of a successor's world",
        "server/host/hosted_world.rs",
        "![0, self.record.lease].contains(&lease)",
        "false",
    ),
]


def failure() -> str | None:
    """What the simulation says, if it fails."""
    optimised = "--config=profile.dev.package.ergo-arbiter.opt-level=1"
    command = ("cargo", "test", "--workspace", "--lib", optimised, "no_living_game")
    variables = os.environ | {"ERGO_STORMS": "3000", "CARGO_TARGET_DIR": str(ROOT / "target")}
    done = subprocess.run(command, cwd=COPY, env=variables, capture_output=True, text=True)
    if done.returncode == 0:
        return None
    cause, seed = re.search(r"panicked at .*\n(.*)", done.stdout), re.search(r"seed \d+", done.stdout)
    if not (cause and seed):
        raise SystemExit(done.stdout + done.stderr)
    return f"{seed[0]}: {cause[1][:160]}"


def main() -> int:
    COPY.mkdir(parents=True, exist_ok=True)
    archive = subprocess.run(("git", "archive", "HEAD"), cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(("tar", "-xm"), cwd=COPY, input=archive, check=True)
    missed = 0
    for number, (what, file, safeguard, stand_in) in enumerate(FAULTS, 1):
        if sys.argv[1:] and str(number) not in sys.argv[1:]:
            continue
        path = COPY / "src" / file
        sound = path.read_text()
        if sound.count(safeguard) != 1:
            raise SystemExit(f"{file} no longer has `{safeguard}` once")
        path.write_text(sound.replace(safeguard, stand_in))
        found = failure()
        path.write_text(sound)
        missed += found is None
        print(f"{number}. {what}: {found or 'MISSED'}", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())
