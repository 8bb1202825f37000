"""Published measurements of energy, and the runs that stand for them."""

from __future__ import annotations

import csv
import json
import shlex
import subprocess
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from .files import write

Cells = dict[str, str]
ROOFLINE_CARDS = {
    "GH200": ["--config=gh200"],
    "A100 SXM4 40GB": ["--config=a100", "--set=clock.dram=1215"],
}
CHAIN_STEPS = (0, 4, 24, 40, 56, 80, 128, 256, 400)  # that tests/cuda/intensity.cu has
AT_LIMIT, BELOW_LIMIT = "Products at the limit", "Products below it"
PRODUCT_COUNTS = {AT_LIMIT: 20, BELOW_LIMIT: 10}
SAMPLED_MICROSECONDS = 150  # longer cases are sampled


@dataclass
class Case:
    group: str  # which is left out of the fit together
    device: list[str]
    command: list[str]
    watts: float
    microseconds: float = 0  # if it was measured
    megahertz: float = 0
    last_launches: int = 1
    # From the run. The energies are in microjoules, by option, with `idle` beside them.
    energies: dict[str, float] = field(default_factory=dict)
    options: dict[str, float] = field(default_factory=dict)
    simulated_microseconds: float = 0
    simulated_megahertz: float = 0


def read_cases(path: Path, case_of: Callable[[Cells], Case]) -> Iterator[Case]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, skipinitialspace=True)
        for cells in reader:
            try:
                yield case_of({key.strip().lower(): text for key, text in cells.items() if key})
            except (KeyError, TypeError, ValueError) as problem:
                raise ValueError(f"{path}:{reader.line_num}: missing or bad: {problem}") from None


def samples(path: Path, programs: Path) -> list[Case]:
    def case_of(cells: Cells) -> Case:
        return Case(
            cells["program"],
            ["--config=h100"],
            [str(programs / cells["program"]), *shlex.split(cells["arguments"])],
            float(cells["watts"]),
            float(cells["time_us"]),
            last_launches=int(cells["launches_per_call"]),
        )

    return list(read_cases(path, case_of))


def roofline(path: Path, programs: Path) -> list[Case]:
    """Cards of one kind are averaged. A run takes about 100 microseconds."""

    def case_of(cells: Cells) -> Case:
        steps = int(cells["parn"])
        command = [str(programs / "intensity"), str(steps), str(6400 // (steps + 50))]
        device = ROOFLINE_CARDS[cells["card"]]
        return Case(cells["card"], device, command, float(cells["watts"]), 0, int(cells["sm_mhz"]))

    alike: dict[tuple[str, str], list[Case]] = {}
    for case in read_cases(path, case_of):
        if int(case.command[1]) in CHAIN_STEPS:
            alike.setdefault((case.group, case.command[1]), []).append(case)
    for cases in alike.values():
        cases[0].watts = mean(case.watts for case in cases)
    return [cases[0] for cases in alike.values()]


def products(path: Path, programs: Path) -> list[Case]:
    """Those from 20 microseconds to 2 ms, spread evenly by their time. The ones that drew under
    nine tenths of the limit are kept apart, since like shapes have very unlike watts there."""

    def case_of(cells: Cells) -> Case:
        command = [str(programs / "library_product"), "bf16", "1", *(cells[x] for x in "mnk")]
        watts, microseconds = float(cells["watts"]), float(cells["time_us"])
        group = AT_LIMIT if watts >= 0.9 * float(cells["watts_limit"]) else BELOW_LIMIT
        return Case(group, ["--config=h200"], command, watts, microseconds)

    cases = [case for case in read_cases(path, case_of) if 20 <= case.microseconds <= 2000]
    cases.sort(key=lambda case: case.microseconds)
    chosen = []
    for group, most in PRODUCT_COUNTS.items():
        own = [case for case in cases if case.group == group]
        count = min(most, len(own))
        chosen += [own[i * len(own) // count] for i in range(count)]
    return chosen


def simulate(case: Case, simulator: Path, folder: Path, reuses: bool) -> None:
    sampling = ["--sample"] * (case.microseconds > SAMPLED_MICROSECONDS)
    arguments = ["--threads=1", "--json=-", *case.device, *sampling, "--", *case.command]
    kept = folder / f"{Path(case.command[0]).name}-{zlib.crc32(repr(arguments).encode()):08x}.json"
    if not (reuses and kept.exists()):
        done = subprocess.run([simulator, *arguments], capture_output=True, text=True, check=False)
        if done.returncode:
            raise ValueError(f"{shlex.join(case.command)} failed:\n{done.stderr}")
        write(kept, done.stdout)
    results = json.loads(kept.read_bytes())
    launches = results["kernels"][-case.last_launches :]
    # A product's launches are the second half of the run's.
    if case.group in PRODUCT_COUNTS:
        launches = results["kernels"][len(results["kernels"]) // 2 :]
    for key, value in results["config"].items():
        if key.startswith("energy."):
            case.options[key.removeprefix("energy.")] = value
    for name in ("idle", *case.options):
        case.energies[name] = sum(launch[f"energy_{name}"] for launch in launches) / 1e6
    case.simulated_microseconds = sum(launch["microseconds"] for launch in launches)
    case.simulated_megahertz = launches[-1]["sm_megahertz"]
