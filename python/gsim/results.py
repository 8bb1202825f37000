"""A run's results, and tables that show in a notebook and go into pandas."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]
SHOWN_ROWS = 40
SHOWN_COLUMNS = 10


class Table(list[Row]):
    """A list of rows, so `pandas.DataFrame(table)` works too."""

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(self)

    def _repr_html_(self) -> str:
        def line(tag: str, values: Iterable[object]) -> str:
            texts = (f"{value:.4g}" if isinstance(value, float) else str(value) for value in values)
            return (
                "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"
            )

        columns = list(self[0] if self else [])[:SHOWN_COLUMNS]
        rows = [line("td", (row.get(name, "") for name in columns)) for row in self[:SHOWN_ROWS]]
        rest = f"<p>and {len(self) - SHOWN_ROWS} more rows</p>" if len(self) > SHOWN_ROWS else ""
        return f"<table>{line('th', columns)}{''.join(rows)}</table>{rest}"


@dataclass(frozen=True)
class Results:
    data: dict[str, Any] = field(repr=False)
    """What gsim-run --json writes. `results[name]` reads it too."""
    output: str = field(default="", repr=False)
    """What the program and gsim printed."""
    status: int = 0

    def __getitem__(self, name: str) -> Any:
        return self.data[name]

    def __repr__(self) -> str:
        return f"<{self.cycles} cycles, {self.microseconds:g} µs, {len(self['kernels'])} launches>"

    @property
    def cycles(self) -> int:
        return int(self["cycles"])

    @property
    def interval(self) -> tuple[int, int]:
        """The 95% interval of the cycles. Without sampling, both ends are the cycles."""
        return self.data.get("cycles_low", self.cycles), self.data.get("cycles_high", self.cycles)

    @property
    def microseconds(self) -> float:
        return float(self["microseconds"])

    @property
    def joules(self) -> float:
        """Of the whole board. It is 0 in results from before gsim counted energy."""
        return float(self.data.get("joules", 0))

    @property
    def watts(self) -> float:
        return float(self.data.get("watts", 0))

    @property
    def warnings(self) -> list[str]:
        return list(self.data.get("warnings", []))

    @property
    def launches(self) -> Table:
        return Table(self["kernels"])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each launch."""
        return self.launches.to_pandas()

    def by_kernel(self) -> Table:
        return self._grouped("kernel", lambda launch: [launch.get("label") or launch["name"]])

    def by_range(self) -> Table:
        """Each NVTX range counts the launches of those within it too."""

        def paths(launch: Row) -> list[str]:
            names = launch.get("range", [])
            return [" > ".join(names[: depth + 1]) for depth in range(len(names))]

        return self._grouped("range", paths)

    def _grouped(self, title: str, keys_of: Callable[[Row], list[str]]) -> Table:
        groups: dict[str, list[Row]] = {}
        for launch in self["kernels"]:
            for key in keys_of(launch):
                groups.setdefault(key, []).append(launch)
        all_cycles = sum(launch["cycles"] for launch in self["kernels"])
        rows = []
        for key, launches in groups.items():
            cycles = sum(launch["cycles"] for launch in launches)
            work = sum(launch.get("tflops", 0) * launch["cycles"] for launch in launches)
            rows.append(
                {
                    title: key,
                    "launches": len(launches),
                    "cycles": cycles,
                    "microseconds": cycles / self["config"]["clock.core"],
                    "share": cycles / (all_cycles or 1),
                    "tflops": work / (cycles or 1),
                    "joules": sum(launch.get("joules", 0) for launch in launches),
                    "stand_in": all("stand_in" in launch for launch in launches),
                }
            )
        return Table(sorted(rows, key=lambda row: -row["cycles"]))

    def _repr_html_(self) -> str:
        lines = [repr(self)[1:-1], *(f"Warning: {warning}" for warning in self.warnings)]
        tables = [table._repr_html_() for table in (self.by_kernel(), self.by_range()) if table]
        return "".join([*(f"<p>{html.escape(line)}</p>" for line in lines), *tables])


def load(path: str | os.PathLike[str]) -> Results:
    """Reads what gsim-run --json wrote."""
    return Results(json.loads(Path(path).read_bytes()))
