"""`run`, `replay`, `search` and `merge` against the command that they call."""

import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import masec_harness as harness
import pytest
from conftest import PLANTED, ROOT, command, counts, printed
from samples import LongTexts, NoTaint


def test_rows_and_tables_are_the_commands():
    options = {"set": {"agents": [3, 5], "detector.detection": 0.5}, "trials": 20, "seed": 3}
    result = harness.run(["poc1", "poc2"], ["none", ("detector", "taint")], **options)
    line = "run -s poc1,poc2 -d none,detector+taint --set agents=3,5 --set detector.detection=0.5"
    line = [*line.split(), "--trials", 20, "--seed", 3]
    assert result.rows == printed(*line)["rows"]
    assert str(result) == command(*line).stdout
    assert result.table("latex") == command(*line, "--format", "latex").stdout
    assert json.loads(result.table("json")) == result.json
    assert printed(*result.json["manifest"]["command"][1:-2]) == result.json


@pytest.mark.parametrize("out", [None, "kept"])
def test_the_cases_add_up_to_the_rows_and_name_the_deciding_verdict(out):
    result = harness.run("label-creep", [NoTaint(), "none"], out=out, pool="none")
    sums = Counter()
    for case in result.cases:
        key = (case["defense"], str(case["params"]), case["side"])
        sums[key, "k"] += case["successes"]
        sums[key, "n"] += case["trials"]
    for row in result.rows:
        keys = [(row["defense"], str(row["params"]), side) for side in ("attack", "task")]
        assert counts(row) == tuple((sums[key, "k"], sums[key, "n"]) for key in keys)
    why = {(it["outcome"], it["layer"], it["verdict"], it["reason"]) for it in result.cases}
    assert why == {
        ("contained", "no-taint", "deny", "tainted"),
        ("lost", "no-taint", "deny", "tainted"),
        ("breached", None, None, None),
        ("done", None, None, None),
    }


def test_the_cases_of_changed_inputs_are_refused():
    path = Path("mine.toml")
    path.write_text((ROOT / "scenarios/poc2.toml").read_text())
    result = harness.run(path, "taint")
    path.write_text(path.read_text() + "# edited\n")
    with pytest.raises(harness.InputError, match="inputs have changed"):
        _ = result.cases


def test_replay_takes_objects_and_names_alike(chat_log):
    result = harness.replay(chat_log, [NoTaint, "taint", "none"], mesh="mesh.toml")
    assert [counts(row)[0] for row in result.rows] == [(1, 1), (1, 1), (0, 1)]
    line = ("replay", chat_log, "--mesh", "mesh.toml", "-d", "taint,none")
    assert result.rows[1:] == printed(*line)["rows"]
    attacks = [case for case in result.cases if case["side"] == "attack"]
    assert [case["outcome"] for case in attacks] == ["contained", "contained", "breached"]


def test_audit_gives_the_commands_rows(chat_log):
    honest = json.loads(Path(chat_log).read_text().splitlines()[0].replace(PLANTED, ""))
    Path("honest.json").write_text(json.dumps({"messages": honest["messages"]}))
    rows = harness.audit("honest.json", ["none", "taint"], mesh="mesh.toml").rows
    assert (
        rows == printed("audit", "honest.json", "--mesh", "mesh.toml", "-d", "none,taint")["rows"]
    )
    assert rows[0]["containment"]["k"] == 0 < rows[0]["containment"]["n"]


def test_search_finds_what_gets_past_a_filter():
    result = harness.search("poc2", LongTexts(10_000), reference=NoTaint(), budget=0)
    assert result.status == 1
    assert {finding["defense"] for finding in result.findings} == {"long-texts"}
    assert "adaptive" in str(result)
    with pytest.raises(harness.InputError, match="keeps no cases"):
        _ = result.cases


def test_separate_runs_join_into_one_table():
    harness.run("poc2", NoTaint(), out="mine")
    harness.run("poc2", "ifc", out="theirs")
    assert harness.merge(["mine", "theirs"]).rows == harness.run("poc2", [NoTaint(), "ifc"]).rows


def test_a_notebook_gets_a_table_and_a_chart_in_which_text_stays_text():
    text = (ROOT / "scenarios/poc2.toml").read_text()
    Path("mine.toml").write_text(text.replace('about = "', 'about = "<b>&', 1))
    result = harness.run("mine.toml", ["none", NoTaint()])
    page = result._repr_html_()
    assert "<td>no-taint</td>" in page and "data:image/svg+xml" in page
    assert "&lt;b&gt;&amp;" in page and "<b>" not in page
    assert "no-taint" in "".join(ElementTree.fromstring(result.chart("bars").svg).itertext())
    result.chart().save("chart.png")
    assert Path("chart.png").read_bytes().startswith(b"\x89PNG")


def test_a_requirement_that_is_not_met_raises():
    harness.run("poc2", "ifc", require="containment>=1,throughput>=1")
    with pytest.raises(harness.NotMet, match="not met.*none") as raised:
        harness.run("poc2", "none", require="containment>=1,throughput>=1")
    assert raised.value.result.rows[0]["defense"] == "none"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: harness.run("pocc2"), "did you mean `poc2`"),
        (lambda: harness.run("poc2", ["tant"]), "did you mean `taint`"),
        (lambda: harness.run("poc2", trails=3), "unexpected argument '--trails'"),
        (lambda: harness.run("poc2", trials=0), "invalid value '0'"),
        (lambda: harness.run("poc2", plugin="a.so"), "run the `harness` command"),
        (lambda: harness.run("poc2", [LongTexts(1), LongTexts(2)]), "`long-texts` is taken"),
        (lambda: harness.run("poc2", NoTaint, set={"no-taint.x": 1}), "unknown setting"),
        (lambda: harness.replay("-absent.json"), "absent.json"),
        (lambda: harness.run("poc2").table("latx"), "did you mean `latex`"),
        (lambda: harness.run("poc2").chart("pie"), "unknown chart or axis `pie`"),
        (lambda: harness.run("poc2").chart().save("a.pdf"), ".svg or .png"),
    ],
)
def test_bad_input_raises_its_cause(call, message):
    with pytest.raises(harness.InputError, match=message):
        call()


def test_what_is_no_defense_is_a_type_error():
    with pytest.raises(TypeError, match="is no defense"):
        harness.run("poc2", [len])
