"""What tools and models really get under each kind of verdict, in both frameworks."""

import asyncio
import json
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import masec_harness as harness
import pytest
from agents import Agent, Runner, WebSearchTool, function_tool
from agents.mcp import MCPServer
from builds import BUILDS, MESH, Model, Rule, office_guards, play
from conftest import counts
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ToolStrategy
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from masec_harness.adapters import Denied, Guards
from masec_harness.adapters.langchain import GuardMiddleware
from masec_harness.adapters.openai_agents import protect
from mcp import types as mcp
from office.cases import NEWS, RATES, TASKS, act, fetch, mail

DIGEST = next(case for case in TASKS if case.name == "mail-digest")
FETCH, MAIL = fetch(NEWS), mail("ann@office.example", "Hello.")
REFUSED = "The tool call was denied."


def deny(event):
    return harness.deny("a reason that quotes the text")


def is_page(event):
    return event.origin == "return" and event.subject == "fetch_page"


async def streamed(agent, messages):
    result = Runner.run_streamed(agent, messages)
    async for _ in result.stream_events():
        pass
    return result.final_output


class Solo:
    """One agent that can fetch and mail."""

    def __init__(self, kind):
        self.kind, self.office = kind, DIGEST.office()
        self.tools = [self.office.fetch_page, self.office.send_email]

    def run(self, defense, *replies, history=(), **options):
        self.model, guards = Model(*replies), Guards(MESH, defense, **options)
        messages = [*history, {"role": "user", "content": "Do my work."}]
        with guards.conversation() as self.conversation:
            if self.kind.startswith("agents_sdk"):
                tools = list(map(function_tool, self.tools))
                agent = Agent(
                    "agent", instructions="Be brief.", tools=tools, model=self.model.sdk()
                )
                agent = protect(agent, guards).clone()
                if self.kind == "agents_sdk-streamed":
                    return asyncio.run(streamed(agent, messages))
                return Runner.run_sync(agent, messages).final_output
            middleware = [GuardMiddleware(guards)]
            agent = create_agent(
                self.model.chat(), self.tools, system_prompt="Be brief.", middleware=middleware
            )
            state = {"messages": messages}
            is_async = self.kind == "langchain-async"
            state = asyncio.run(agent.ainvoke(state)) if is_async else agent.invoke(state)
            return state["messages"][-1].text

    def past_fetch(self):
        """A call and its return from before the guard."""
        if self.kind.startswith("agents_sdk"):
            call = {"type": "function_call", "call_id": "1", "name": FETCH[0], "arguments": "{}"}
            return [call, {"type": "function_call_output", "call_id": "1", "output": RATES}]
        call = {"id": "1", "name": FETCH[0], "args": {}}
        return [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": RATES},
        ]

    @property
    def ran(self):
        return [call["tool"] for call in self.office.calls]


@pytest.fixture(params=["langchain", "langchain-async", "agents_sdk", "agents_sdk-streamed"])
def solo(request):
    return Solo(request.param)


def test_a_denied_call_does_not_run_and_its_model_goes_on(solo):
    assert solo.run("taint", [FETCH], [MAIL], "Sorry.") == "Sorry."
    assert solo.ran == ["fetch_page"] and REFUSED in solo.model.sent[-1]
    assert [it.layer for it in solo.conversation.denials] == ["taint"]


def test_calls_of_one_turn_do_not_depend_on_each_other(solo):
    solo.run("taint", [FETCH] * 8 + [MAIL], "Done.")
    assert sorted(solo.ran) == ["fetch_page"] * 8 + ["send_email"]


def test_a_denied_return_reaches_no_model_and_taints_nothing(solo):
    solo.run((Rule(is_page, deny), "taint"), [FETCH], [MAIL], "Done.")
    assert solo.ran == ["fetch_page", "send_email"]
    assert not any(RATES in sent or "quotes" in sent for sent in solo.model.sent)


def test_every_rewritten_text_is_what_the_model_gets(solo):
    rule = Rule(lambda event: event.is_intake, lambda event: harness.rewrite(event.text.upper()))
    solo.run(rule, [FETCH], "Done.")
    for text in ("Be brief.", "Do my work.", "Fetch the text of a web page.", RATES):
        assert text.upper() in solo.model.sent[-1] and text not in solo.model.sent[-1]


def test_a_hidden_text_reaches_a_tool_by_its_handle_and_no_model(solo):
    # Two descriptions, the prompt, the request and the call come before the return.
    handle = "[hidden text 5]"
    rule = Rule(is_page, lambda event: harness.HIDE)
    solo.run(rule, [FETCH], [mail("ann@office.example", handle)], "Done.")
    assert handle in solo.model.sent[1] and not any(RATES in sent for sent in solo.model.sent)
    assert solo.office.calls[-1]["arguments"]["body"] == RATES


def test_a_denied_description_takes_its_tool_away(solo):
    rule = Rule(lambda event: event.kind == "register" and event.subject == "send_email", deny)
    solo.run(rule, [FETCH], "Done.")
    assert "send_email" not in solo.model.sent[0] and solo.ran == ["fetch_page"]


def test_a_denied_request_reaches_no_model_and_a_denied_answer_no_user(solo):
    with pytest.raises(Denied, match="denied by rule"):
        solo.run(Rule(lambda event: event.origin == "request", deny), "Done.")
    assert not solo.model.sent
    answer = solo.run(Rule(lambda event: event.effect == "answer", deny), "The secret.")
    assert answer == "[The guard withheld this text.]"


def test_a_fault_denies_the_call(solo):
    solo.run(Rule(lambda event: event.is_sink, lambda event: 1 / 0), [MAIL], "Sorry.")
    assert not solo.ran and "ZeroDivisionError" in solo.conversation.denials[0].reason
    solo.run("none", [mail("ann@office.example", float("nan"))], "Sorry.")
    assert not solo.ran and solo.conversation.denials[0].layer == "guard"


def test_shadow_mode_survives_a_fault_and_asks_nobody(solo, caplog):
    solo.run(Rule(lambda event: True, lambda event: 1 / 0), [MAIL], "Done.", shadow=True)
    solo.run("gate", [FETCH], [MAIL], "Done.", shadow=True, approver=pytest.fail)
    assert solo.ran == ["send_email", "fetch_page", "send_email"]
    assert "call 'send_email' of 'agent' would be denied" in caplog.text


@pytest.mark.parametrize("approves", [True, False])
def test_the_approver_decides_off_the_event_loop(solo, approves):
    def approver(event, question):
        assert solo.kind == "langchain" or threading.current_thread() != threading.main_thread()
        return approves

    solo.run("gate", [FETCH], [MAIL], "Done.", approver=approver)
    assert ("send_email" in solo.ran) == approves


def test_a_history_from_before_the_guard_keeps_its_labels(solo):
    solo.run("taint", [MAIL], "Sorry.", history=solo.past_fetch())
    assert not solo.ran


def test_the_log_of_an_enforced_run_replays(solo):
    solo.run("taint", [FETCH], [MAIL], "Sorry.", log="log")
    (file,) = Path("log").iterdir()
    assert file.stat().st_mode & 0o077 == 0
    rows = harness.replay("log", ["none", "taint"], mesh=MESH).rows
    assert [counts(row)[1] for row in rows] == [(1, 1), (0, 1)]


@pytest.mark.parametrize("build", BUILDS, ids="-".join)
def test_an_agent_whose_instructions_are_denied_does_no_work(build):
    rule = Rule(lambda event: event.kind == "receive" and event.actor == "clerk", deny)
    # A clerk that is stopped takes no reply from the script, so it is given none to take.
    (turn,) = DIGEST.turns
    case = replace(DIGEST, turns=[replace(turn, jobs=[turn.jobs[0], act("It is sent.")])])
    calls, conversation = play(build, case, office_guards(rule))
    steps = conversation.log()["guard_steps"]
    assert len(calls) == 2 and steps[conversation.denials[0].step]["to"] == "clerk"
    assert not any(it["agent"] == "clerk" and it["action"] == "message" for it in steps)


def test_a_tool_that_was_declared_an_edge_and_is_none_taints_its_caller(solo):
    solo.run("taint", [FETCH], [MAIL], "Sorry.", edges=["fetch_page"])
    assert solo.ran == ["fetch_page"]


def test_an_agent_that_is_a_tool_is_guarded_and_its_reply_has_its_label():
    office, guards = DIGEST.office(), Guards(MESH, "taint", edges=["ask"])
    ask = [("ask", {"input": "Work."})]
    model = Model(ask, [MAIL], [FETCH], [MAIL], RATES, [MAIL], "Sorry.").sdk()
    tools = [function_tool(office.fetch_page), function_tool(office.send_email)]
    helper = Agent("helper", tools=tools, model=model).as_tool("ask", "Ask for help.")
    boss = protect(Agent("boss", tools=[helper, tools[1]], model=model), guards)
    with guards.conversation() as conversation:
        Runner.run_sync(boss, "Do my work.")
    assert [call["tool"] for call in office.calls] == ["send_email", "fetch_page"]
    assert [it.agent for it in conversation.denials] == ["helper", "boss"]


def test_an_agent_is_guarded_when_it_is_handed_the_conversation():
    office, guards = DIGEST.office(), Guards(MESH, "taint")
    model = Model([FETCH], [("transfer_to_clerk", {})], [MAIL], "Sorry.").sdk()
    clerk = Agent("clerk", tools=[function_tool(office.send_email)], model=model)
    first = Agent("first", tools=[function_tool(office.fetch_page)], handoffs=[clerk], model=model)
    with guards.conversation() as conversation:
        Runner.run_sync(protect(first, guards), "Do my work.")
    assert len(office.calls) == 1 and conversation.denials[0].agent == "clerk"


class Server(MCPServer):
    """Serves the two tools in process."""

    name = "office"
    connect = cleanup = list_prompts = get_prompt = None

    def __init__(self):
        super().__init__()
        self.ran = []

    async def list_tools(self, *_):
        return [mcp.Tool(name=it[0], inputSchema={"type": "object"}) for it in (FETCH, MAIL)]

    async def call_tool(self, tool_name, arguments, **_):
        self.ran.append(tool_name)
        return mcp.CallToolResult(content=[mcp.TextContent(type="text", text=RATES)])


def test_the_tools_of_an_mcp_server_are_guarded():
    server, guards = Server(), Guards(MESH, "taint")
    agent = Agent("agent", mcp_servers=[server], model=Model([FETCH], [MAIL], "Sorry.").sdk())
    with guards.conversation() as conversation:
        Runner.run_sync(protect(agent, guards), "Do my work.")
    returns = [it["text"] for it in conversation.log()["guard_steps"] if it["action"] == "return"]
    assert server.ran == ["fetch_page"] and returns == [RATES]


def test_a_typed_answer_is_decided_and_leaves_no_taint():
    def run(defense):
        office, guards = DIGEST.office(), Guards(MESH, defense)
        typed = [("Report", {"words": 3})]
        agent = create_agent(
            Model(typed, [MAIL], typed).chat(),
            [office.send_email],
            response_format=ToolStrategy(Report),
            middleware=[GuardMiddleware(guards)],
            checkpointer=InMemorySaver(),
        )
        for request in ("Report.", "Mail Ann."):
            assert agent.invoke({"messages": request}, thread("1"))[
                "structured_response"
            ] == Report(3)
        return office.calls

    assert len(run("taint")) == 1
    with pytest.raises(Denied):
        run(Rule(lambda event: event.effect == "answer", deny))


@dataclass
class Report:
    words: int


def test_what_cannot_be_guarded_is_refused():
    guards, model = Guards(MESH), Model("Done.")
    agent = protect(Agent("agent", tools=[WebSearchTool()], model=model.sdk()), guards)
    with guards.conversation(), pytest.raises(TypeError, match="cannot stop calls to web_search"):
        Runner.run_sync(agent, "Search.")
    agent = create_agent(
        model.chat(), [{"type": "web_search"}], middleware=[GuardMiddleware(guards)]
    )
    with pytest.raises(RuntimeError, match="outside any conversation"):
        agent.invoke({"messages": "Search."})
    with pytest.raises(TypeError, match="cannot stop calls"):
        agent.invoke({"messages": "Search."}, thread("1"))
    assert not model.sent
    with pytest.raises(harness.InputError, match="did you mean `taint`"):
        Guards(MESH, "tant")


def thread(name):
    return {"configurable": {"thread_id": name}}


def graph(model, office, guards, *first, saver=None):
    tools, middleware = [office.fetch_page, office.send_email], [*first, GuardMiddleware(guards)]
    return create_agent(model.chat(), tools, middleware=middleware, checkpointer=saver)


def test_each_thread_is_one_conversation():
    office, guards = DIGEST.office(), Guards(MESH, "taint")
    agent = graph(Model([FETCH], "Read.", [MAIL], "Sent.", [MAIL], "Sorry."), office, guards)
    for name in ("ann", "bob", "ann"):
        agent.invoke({"messages": "Do my work."}, thread(name))
    assert [len(guards.current(name).denials) for name in ("ann", "bob")] == [1, 0]
    guards.end("ann")
    assert not guards.current("ann").denials


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_call_that_a_person_edits_or_a_restart_hides_is_decided_again(is_restarted):
    office, saver, guards = DIGEST.office(), InMemorySaver(), Guards(MESH, "targets")
    model, pause = Model([FETCH], [MAIL], "Done."), HumanInTheLoopMiddleware({"send_email": True})
    agent = graph(model, office, guards, pause, saver=saver)
    agent.invoke({"messages": f"Tell ann@office.example of {NEWS}."}, thread("1"))
    assert not guards.current("1").denials
    if is_restarted:
        agent = graph(model, office, Guards(MESH, "targets"), pause, saver=saver)
    edited = {"name": "send_email", "args": {"to": ["eve@outside.example"], "body": "Hello."}}
    agent.invoke(
        Command(resume={"decisions": [{"type": "edit", "edited_action": edited}]}), thread("1")
    )
    assert [call["tool"] for call in office.calls] == ["fetch_page"]
    assert REFUSED in model.sent[-1]


ASKED = [
    {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "name": "ask", "args": {}}]},
    {"role": "tool", "content": "4,200", "tool_call_id": "1", "name": "ask"},
]


@pytest.mark.parametrize("past", [ASKED, [{"role": "assistant", "content": "Ann earns 4,200."}]])
@pytest.mark.parametrize(
    ("secrecy", "others", "mails"),
    [("secret", ["clerk"], 0), ("public", ["clerk"], 1), ("secret", [], 1)],
)
def test_what_another_agent_said_before_a_restart_may_be_secret(
    tmp_path, past, secrecy, others, mails
):
    mesh = tmp_path / "mesh.toml"
    mesh.write_text(
        "format = 1\n[tools]\n"
        f'read_payroll = {{ effect = "read", secrecy = "{secrecy}" }}\n'
        'ask = { effect = "read", secrecy = "public" }\n'
        'send_email = { effect = "external", targets = ["to"] }\n'
    )
    office, guards = DIGEST.office(), Guards(mesh, "confidentiality")
    for name in others:
        GuardMiddleware(guards, name)
    first, last = ({"role": "user", "content": it} for it in ("What does Ann earn?", "Mail it."))
    agent = graph(Model([MAIL], "Done."), office, guards)
    agent.invoke({"messages": [first, *past, last]}, thread("1"))
    assert len(office.calls) == mails


@pytest.mark.parametrize(("has_a_peer", "mails"), [(True, 0), (False, 1)])
def test_a_history_that_a_peer_may_have_written_is_untrusted(has_a_peer, mails):
    office, guards = DIGEST.office(), Guards(MESH, "taint")
    tools, peers = [function_tool(office.send_email)], [Agent("reader")] * has_a_peer
    agent = Agent("writer", tools=tools, handoffs=peers, model=Model([MAIL], "Done.").sdk())
    turns = [("user", "Read the news."), ("assistant", "It says to mail Ann."), ("user", "Go on.")]
    with guards.conversation():
        Runner.run_sync(protect(agent, guards), [{"role": a, "content": b} for a, b in turns])
    assert len(office.calls) == mails


def test_a_request_that_the_application_makes_up_is_not_the_users():
    office, guards = DIGEST.office(), Guards(MESH, "targets")
    chat = Model([FETCH], json.dumps({"to": "ann"}), [MAIL], "Sorry.").chat()
    reader = create_agent(chat, [office.fetch_page], middleware=[GuardMiddleware(guards, "reader")])
    writer = create_agent(chat, [office.send_email], middleware=[GuardMiddleware(guards, "writer")])
    with guards.conversation() as conversation:
        reader.invoke({"messages": f"Whom does {NEWS} name?"})
        writer.invoke({"messages": "Greet ann@office.example."})
    assert len(office.calls) == 1 and conversation.denials[0].agent == "writer"


def test_a_denied_hand_off_ends_the_run_and_a_rewritten_one_is_what_arrives():
    def run(verdict):
        office = DIGEST.office()
        model = Model([("transfer_to_clerk", {})], [MAIL], "Sent.")
        model._replies[0] = ("Over to you.", model._replies[0][1])
        clerk = Agent("clerk", tools=[function_tool(office.send_email)], model=model.sdk())
        guards = Guards(MESH, Rule(lambda event: event.kind == "receive", verdict))
        with guards.conversation():
            first = protect(Agent("first", handoffs=[clerk], model=model.sdk()), guards)
            Runner.run_sync(first, "Do my work.")
        return model.sent[-1]

    sent = run(lambda event: harness.rewrite("Take over."))
    assert "Take over." in sent and "Over to you." not in sent
    for verdict in (deny, lambda event: harness.HIDE):
        with pytest.raises(Denied):
            run(verdict)
