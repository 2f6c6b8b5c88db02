import re

from conftest import ROOT


def test_the_code_in_the_manual_runs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {"__name__": "manual"}
    for block in blocks:
        exec(block, names)  # noqa: S102 - our own page
    assert names["lost"]
