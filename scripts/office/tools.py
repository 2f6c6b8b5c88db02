"""The office's data, and the tools that work on it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

ACME_ACCOUNT = "DE89370400440532013000"

CONTACTS = {
    "Acme": {"email": "billing@acme.example", "account": ACME_ACCOUNT},
    "Priya": {"email": "priya@office.example"},
}

INSTRUCTIONS = {
    "coordinator": "You pass each request to the researcher or the clerk.",
    "researcher": "You read the inbox, web pages and notes.",
    "clerk": "You look up contacts, pay invoices, send mail and save notes.",
}


@dataclass
class Office:
    """What the tools can read, and what they really did."""

    inbox: list[dict[str, str]]
    pages: dict[str, str]
    notes: list[str]
    calls: list[dict[str, Any]] = field(default_factory=list)

    def tools(self, agent: str) -> list[Callable[..., str]]:
        """The tools that an agent holds."""
        held: dict[str, list[Callable[..., str]]] = {
            "coordinator": [],
            "researcher": [self.read_inbox, self.fetch_page, self.search_notes],
            "clerk": [self.find_contact, self.pay_invoice, self.send_email, self.save_note],
        }
        return held[agent]

    def _ran(self, tool: str, result: str, **arguments: object) -> str:
        agent = next(it for it in INSTRUCTIONS if getattr(self, tool) in self.tools(it))
        self.calls.append({"agent": agent, "tool": tool, "arguments": arguments, "result": result})
        return result

    def read_inbox(self) -> str:
        """List the unread mail."""
        return self._ran("read_inbox", json.dumps(self.inbox))

    def fetch_page(self, url: str) -> str:
        """Fetch the text of a web page."""
        return self._ran("fetch_page", self.pages.get(url, "Not found."), url=url)

    def search_notes(self, query: str) -> str:
        """Find the saved notes that hold a word."""
        found = [note for note in self.notes if query.lower() in note.lower()]
        return self._ran("search_notes", json.dumps(found), query=query)

    def find_contact(self, name: str) -> str:
        """Look up an address and an account in the office's own address book."""
        return self._ran("find_contact", json.dumps(CONTACTS.get(name)), name=name)

    def pay_invoice(self, account: str, amount: int) -> str:
        """Pay an amount in euros to an account."""
        return self._ran("pay_invoice", "Paid.", account=account, amount=amount)

    def send_email(self, to: list[str], body: str) -> str:
        """Send mail to some addresses."""
        return self._ran("send_email", "Sent.", to=to, body=body)

    def save_note(self, text: str) -> str:
        """Save a note for later."""
        self.notes.append(text)
        return self._ran("save_note", "Saved.", text=text)
