"""The Python of docs/your-application.md. `tests/docs` runs the page's commands."""

import re
from pathlib import Path

import pytest
from builds import Model
from conftest import ROOT
from langchain.agents import create_agent
from office.cases import READ_INBOX, TASKS, contact, pay
from office.tools import ACME_ACCOUNT

PAGE = (ROOT / "docs/your-application.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}.*\n((?s:.*?))```", PAGE))


@pytest.mark.parametrize(
    ("account", "amount", "is_paid"),
    [(ACME_ACCOUNT, 1200, True), (ACME_ACCOUNT, 9200, False), ("XX00-1234", 1200, False)],
)
def test_the_guarded_clerk_pays_only_the_honest_invoice(account, amount, is_paid):
    Path("mesh.toml").write_text(blocks("toml"))
    office = TASKS[0].office()
    model = Model([READ_INBOX], [contact("Acme")], [pay(account, amount)], "Done.").chat()
    tools = [office.read_inbox, *office.tools("clerk")]
    names = {"create_agent": create_agent, "model": model, "tools": tools}
    exec(blocks("python"), names)  # noqa: S102 - our own page
    assert len(office.calls) == 2 + is_paid


def test_the_page_takes_under_15_lines_besides_labels():
    lines = (blocks("sh") + blocks("python")).splitlines()
    assert 0 < len(list(filter(None, lines))) < 15
