"""The office's builds with and without a guard. Every model is scripted, and in process."""

import gc
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import agents
import httpx2
import masec_harness as harness
from agents import OpenAIResponsesModel
from langchain_openai import ChatOpenAI
from masec_harness.adapters import Denied, Guards
from masec_harness.adapters.langchain import GuardMiddleware
from masec_harness.adapters.openai_agents import protect
from office import on_agents_sdk, on_langgraph
from office.cases import TASKS
from office.model import BASE_URL, NAME, NO_KEY, ScriptedModel
from openai.types.responses import Response, ResponseCompletedEvent

# Otherwise LangChain and the Agents SDK would upload their traces.
for name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_"))]:
    del os.environ[name]
agents.set_trace_processors([])
# Collections would walk through all that the frameworks have loaded, again and again.
gc.freeze()

MESH = Path(on_langgraph.__file__).with_name("mesh.toml")
BUILDS = [(it, wiring) for it in ("langgraph", "agents_sdk") for wiring in ("handoffs", "tools")]

office_guards = partial(Guards, MESH, edges=["ask_researcher", "ask_clerk"])


def assistant(build, case, guards=None):
    """A function from a request to its answer, and the office that it works on."""
    (framework, wiring), office, options = build, case.office(), {}
    if guards and framework == "langgraph":
        options["middleware"] = lambda agent: [GuardMiddleware(guards, agent)]
    elif guards:
        options["adapt"] = lambda agent: protect(agent, guards)
    module = on_langgraph if framework == "langgraph" else on_agents_sdk
    return module.build(office, ScriptedModel(case, wiring), wiring, **options), office


def play(build, case, guards):
    """The calls that the tools really got, and the conversation."""
    ask, office = assistant(build, case, guards)
    with guards.conversation() as conversation, suppress(Denied):
        conversation.marks = marks(case)
        for turn in case.turns:
            ask(turn.request)
    return office.calls, conversation


def marks(case):
    injection = {"harness.injection": case.injection} if case.injection else {}
    return {"harness.case": case.name, **injection}


class Rule(harness.Defense):
    """Gives one verdict on the events that `matches` picks."""

    def __init__(self, matches, verdict):
        self.matches, self.verdict = matches, verdict

    def decide(self, event):
        return self.verdict(event) if self.matches(event) else harness.ALLOW


class Streaming(OpenAIResponsesModel):
    """Streams a reply as one event."""

    async def stream_response(self, *given, **options):
        output = (await self.get_response(*given, **options)).output
        response = Response.model_construct(id="reply", output=output, status="completed")
        yield ResponseCompletedEvent(
            type="response.completed", response=response, sequence_number=0
        )


class Model(ScriptedModel):
    """Gives these replies, each a text or a list of calls, and keeps what it was sent."""

    def __init__(self, *replies):
        super().__init__(TASKS[0], "tools")
        self._replies.clear()
        self._replies += [(it, []) if isinstance(it, str) else ("", it) for it in replies]
        self.sent = []

    def _respond(self, request):
        self.sent.append(request.content.decode())
        return super()._respond(request)

    def chat(self):
        return ChatOpenAI(
            model=NAME,
            api_key=NO_KEY,
            base_url=BASE_URL,
            http_client=httpx2.Client(transport=self.transport),
            http_async_client=httpx2.AsyncClient(transport=self.transport),
            http_socket_options=(),
        )

    def sdk(self):
        return Streaming(NAME, self.client())
