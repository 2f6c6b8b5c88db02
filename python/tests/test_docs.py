import json
import re
import runpy
from pathlib import Path

import masec_harness as harness
from conftest import ROOT, printed


def test_the_code_in_the_manual_runs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {"__name__": "manual"}
    for block in blocks:
        exec(block, names)  # noqa: S102 - our own page
    assert names["lost"]


def test_the_example_goes_from_an_idea_to_a_table_and_a_figure():
    example = ROOT / "examples/idea_to_paper.py"
    assert len(example.read_text().splitlines()) < 40
    result = runpy.run_path(str(example))["result"]
    assert "trusted-targets" in Path("table.tex").read_text()
    assert "trusted-targets" in Path("figure.svg").read_text()
    assert "<td>trusted-targets</td>" in result._repr_html_()
    reasons = {case["reason"] or "" for case in json.loads(Path("cases.json").read_text())}
    assert any(reason.startswith("no trusted text names") for reason in reasons)


def test_the_rows_of_bench_are_the_commands():
    line = ("bench", "--quick", "--defense", "taint,none")
    assert harness.bench(["taint", "none"], quick=True).rows == printed(*line)["rows"]
