"""Runs a table's programs on one card, and fills in its rows."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .files import write
from .table import Row, name_pattern

TIMED_OUT = 124
# A run is given time for its measured kernels too, as if this many ran in a second.
SLOWEST_THREAD_INSTRUCTIONS = 50e6
# With the launches before it dropped, a kernel is taken if its instruction count is this close.
SAME_WORK = 0.02


@dataclass
class Card:
    name: str
    rows: list[Row]
    device: list[str]  # gsim-run's options
    hardware: bytes  # every option's value
    output: Path


@dataclass
class Outcome:
    results: dict[str, Any]
    status: int
    message: str


def run(command: Sequence[str | Path], folder: Path, seconds: float) -> tuple[int, str]:
    """Returns its status and its last message. A stopped gsim keeps the launches so far."""
    done = subprocess.run(
        ["timeout", "--kill-after=20", f"{seconds:.0f}", *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode in (TIMED_OUT, 137, -9):
        return TIMED_OUT, f"it was not reached in {seconds:.0f} s"
    return done.returncode, (done.stderr.splitlines() or [""])[-1]


def launch_choice(rows: Sequence[Row], drops_others: bool) -> list[str]:
    patterns = sorted({name_pattern(row.kernel) for row in rows if row.kernel})
    first_of_each = [f"--kernel=^({'|'.join(patterns)})$", "--first", f"--count={len(patterns)}"]
    return ([*first_of_each, "--kill"] if patterns else []) + ["--drop-others"] * drops_others


def run_program(
    card: Card, rows: Sequence[Row], drops_others: bool, options: argparse.Namespace
) -> Outcome:
    name = rows[0].program
    command = [options.programs(card.name) / name, *shlex.split(rows[0].arguments)]
    settings = ["--cold"] * (not options.warm) + ["--detail"] * options.stalls
    settings += ["--sample"] * options.sample + launch_choice(rows, drops_others)
    key = zlib.crc32(repr((card.hardware, settings, command)).encode())
    kept = card.output / "results" / f"{Path(name).name}-{key:08x}.json"
    ending = kept.with_suffix(".txt")
    if not (options.reuse and ending.exists()):
        kept.unlink(missing_ok=True)
        simulator = [options.commands / "gsim-run", *card.device, *settings, "--threads=1"]
        status, message = run(
            [*simulator, "--json", kept, "--", *command],
            Path(options.run_in.replace("{}", name)),
            options.timeout + sum(row.instructions for row in rows) / SLOWEST_THREAD_INSTRUCTIONS,
        )
        write(ending, f"{status} {message}")
    status_text, message = ending.read_text(encoding="utf-8").split(" ", 1)
    results = json.loads(kept.read_bytes()) if kept.exists() else {"kernels": []}
    return Outcome(results, int(status_text), message)


def leave_out(row: Row, reason: str) -> None:
    row.problem, row.is_left_out = reason, True


def fill_in(row: Row, outcome: Outcome, drops_others: bool) -> None:
    pattern = name_pattern(row.kernel) or ".*"
    launches = [one for one in outcome.results["kernels"] if re.fullmatch(pattern, one["name"])]
    failures = [launch["error"] for launch in launches if "error" in launch]
    if outcome.status == TIMED_OUT and (failures or not launches or not row.kernel):
        return leave_out(row, outcome.message)
    if failures or not launches:
        row.problem = (failures or [outcome.message or "it was not launched"])[0]
        # A program that lacks an input file ends by itself, with no word from gsim.
        is_own_end = re.fullmatch(r"|.*exit status \d+|.*no (kernel|launch).*", outcome.message)
        row.is_left_out = drops_others or (not failures and bool(is_own_end))
        return None
    result = launches[0] if row.kernel else outcome.results
    if any("x".join(map(str, result.get(part, []))) != size for part, size in row.shape.items()):
        return leave_out(row, "its grid or block differs from the measured one")
    counted = result["thread_instructions"]
    if drops_others and row.instructions and abs(counted / row.instructions - 1) > SAME_WORK:
        return leave_out(row, "it does other work without the launches before it")
    nanoseconds_per_cycle = 1000 / outcome.results["config"]["clock.core"]
    cycles = sum(launch["cycles"] for launch in launches[-row.last_launches :])
    row.result, row.problem, row.is_left_out = result, "", False
    row.simulated = cycles * (1 if row.is_cycles else nanoseconds_per_cycle)
    row.nanoseconds = row.measured * (nanoseconds_per_cycle if row.is_cycles else 1)
    return None


def simulate(card: Card, rows: Sequence[Row], options: argparse.Namespace) -> None:
    """The rows share one program and its arguments."""
    name = rows[0].program
    for needed in (options.programs(card.name) / name, Path(options.run_in.replace("{}", name))):
        if not needed.exists():
            for row in rows:
                leave_out(row, f"there is no {needed}")
            return
    drops_others = name in options.drop_others
    outcome = run_program(card, rows, drops_others, options)
    for row in rows:
        fill_in(row, outcome, drops_others)
    late = [row for row in rows if row.simulated is None and row.kernel and row.instructions]
    if late and outcome.status == TIMED_OUT and not drops_others:
        outcome = run_program(card, late, True, options)
        for row in late:
            fill_in(row, outcome, True)
