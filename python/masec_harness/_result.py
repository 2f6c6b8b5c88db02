"""What a command found, and the ways to show it."""

from __future__ import annotations

import base64
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._progress import watch

Format = Literal["table", "details", "markdown", "latex", "csv", "json"]

#: A notebook shows the charts of so many scenarios.
_CHARTS_SHOWN = 4


class Result:
    """The rows of one command. It prints as the command's table, and a notebook adds charts."""

    def __init__(self, call: _native.Call, tracebacks: list[str], progress: bool | None) -> None:
        self._call, self._progress = call, progress
        status, self._printed, _ = call.output()
        #: The command's exit status: 0, 1 if a search found a breach, or 3 after a fault.
        self.status: int = status
        #: All that `--format json` prints. One shard of a run has none.
        self.json: dict[str, Any] = json.loads(self._printed or "{}")
        #: One for each scenario, cell and defense.
        self.rows: list[dict[str, Any]] = self.json.get("rows", [])
        #: The smallest cases that a search found a defense to fail.
        self.findings: list[dict[str, Any]] = self.json.get("findings", [])
        #: Each distinct traceback of the Python defenses.
        self.tracebacks: list[str] = tracebacks
        #: For each Python defense, how often it was asked, its seconds, and its faults retried.
        self.usage: dict[str, dict[str, float]] = {
            name: dict(zip(("asked", "seconds", "retries"), cost, strict=True))
            for name, cost in call.usage().items()
        }

    @cached_property
    def cases(self) -> list[dict[str, Any]]:
        """Every case of every row, with its outcome and the verdict that decided it.

        The first use reads the inputs again, and plays each case once more for its reason.
        """
        return watch(self._call.cases, self._progress)

    def table(self, format: Format = "table") -> str:
        """The rows as `--format` prints them."""
        return self._printed if format == "json" else self._tables.text(format)

    def chart(self, kind: str | None = None, scenario: str | None = None) -> Chart:
        """`tradeoff`, `bars`, or the numbers along the axis that `kind` names.

        With no arguments, a benchmark gives its leaderboard.
        """
        if kind is None and scenario is None and self._tables.has_leaderboard():
            return Chart(self._tables, None, "")
        if scenario is None:
            if len(self._scenarios) != 1:
                raise _native.InputError(f"name a `scenario`: {', '.join(self._scenarios)}")
            scenario = self._scenarios[0]
        return Chart(self._tables, scenario, kind or "tradeoff")

    @cached_property
    def _tables(self) -> _native.Tables:
        if not self._printed:
            raise _native.InputError("a shard has no rows; `merge` joins the shards into some")
        return _native.Tables(self._printed)

    @property
    def _scenarios(self) -> list[str]:
        return list(dict.fromkeys(row["scenario"] for row in self.rows))

    def __repr__(self) -> str:
        return self.table() if self._printed else "<one shard of a run>"

    def _repr_html_(self) -> str | None:
        if not self._printed:
            return None
        shown = [None] if self._tables.has_leaderboard() else self._scenarios[:_CHARTS_SHOWN]
        charts = (self.chart(scenario=name) for name in shown)
        return self._tables.html() + "".join(chart._repr_html_() for chart in charts)


class Chart:
    """One of the charts that `--out` writes."""

    def __init__(self, tables: _native.Tables, scenario: str | None, kind: str) -> None:
        self._tables, self._choice = tables, (scenario, kind)
        self.svg: str = tables.chart(scenario, kind, False).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.svg` or a `.png` file."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".svg", ".png"):
            raise _native.InputError(f"{path}: a chart is saved as .svg or .png")
        Path(path).write_bytes(self._tables.chart(*self._choice, suffix == ".png"))

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.svg.encode()).decode()
        return f'<img alt="chart" src="data:image/svg+xml;base64,{data}">'


class NotMet(AssertionError):
    """A row fell short of `require`."""

    def __init__(self, shortfalls: list[str], result: Result) -> None:
        super().__init__("\n".join(shortfalls))
        self.result = result
