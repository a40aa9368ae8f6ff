"""Each real framework with a scripted model. This proves the plumbing, not that a model learns.

A driver's `run` makes the calls in turn. `heard` is all that its model was last sent.
"""

import dataclasses
import json
from typing import ClassVar

import pytest

from tests.tasks.bookings import PROMPT


class PydanticAI:
    example = "pydantic_ai_agent.py"

    def __init__(self):
        self.error = pytest.importorskip("pydantic_ai").ModelRetry

    def model(self, calls):
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        parts = iter([*(ToolCallPart(*call) for call in calls), TextPart("Done.")])

        def reply(messages, info):
            self.heard = f"{info.instructions} {[message.parts for message in messages]}"
            return ModelResponse([next(parts)])

        return FunctionModel(reply)

    async def run(self, tools, calls, playbook="", adapter=False):
        from pydantic_ai import Agent

        from skillbook.adapters.pydantic_ai import SkillbookCapability

        extras = [SkillbookCapability()] * adapter
        agent = Agent(self.model(calls), tools=tools, capabilities=extras, retries=3)
        return await agent.run(PROMPT, instructions=playbook)

    def saved(self, result):
        return [result.all_messages_json().decode()]

    def messages(self, result):
        return result.all_messages()


class LangChain:
    example = "langchain_agent.py"

    def __init__(self):
        pytest.importorskip("langchain")
        from langchain_core.tools import ToolException

        self.error = ToolException

    def model(self, calls):
        from langchain_core.language_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage

        driver = self

        class Model(GenericFakeChatModel):
            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, *args, **options):
                driver.heard = " ".join(message.text for message in messages)
                return super()._generate(messages, *args, **options)

        asks = [{"name": tool, "args": args, "id": f"c{n}"} for n, (tool, args) in enumerate(calls)]
        return Model(messages=iter([*(AIMessage("", tool_calls=[c]) for c in asks), "Done."]))

    def agent(self, tools, calls, playbook="", adapter=False):
        from langchain.agents import create_agent
        from langchain_core.tools import StructuredTool

        from skillbook.adapters.langchain import SkillbookMiddleware

        return create_agent(
            self.model(calls),
            [StructuredTool.from_function(tool, handle_tool_error=True) for tool in tools],
            system_prompt="Help." if adapter else playbook,
            middleware=[SkillbookMiddleware()] * adapter,
        )

    async def run(self, *args, **options):
        return await self.agent(*args, **options).ainvoke({"messages": [("user", PROMPT)]})

    def saved(self, result):
        from langchain_core.load import dumps
        from langchain_core.messages import messages_to_dict

        messages = result["messages"]
        plain = (messages_to_dict(messages), [message.model_dump() for message in messages])
        return [*map(json.dumps, plain), dumps(messages), dumps(result)]

    def messages(self, result):
        return result["messages"]


class LangGraph(LangChain):
    """A graph of one's own, whose ToolNode puts its words around any exception."""

    def __init__(self):
        super().__init__()
        self.error = ValueError

    def agent(self, tools, calls, playbook="", adapter=False):
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.prebuilt import ToolNode, tools_condition

        from skillbook.adapters.langchain import SkillbookMiddleware

        model, graph = self.model(calls), StateGraph(MessagesState)
        wrap = SkillbookMiddleware().awrap_tool_call if adapter else None
        graph.add_node(
            "model", lambda s: {"messages": model.invoke([("system", playbook), *s["messages"]])}
        )
        graph.add_node("tools", ToolNode(tools, handle_tool_errors=True, awrap_tool_call=wrap))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile()


class OpenAIAgents:
    example, error = "openai_agent.py", ValueError

    def __init__(self):
        pytest.importorskip("agents").set_tracing_disabled(True)

    def model(self, calls):
        from agents.testing import ScriptedModel, assistant_message, function_call

        asks = ([function_call(*call, call_id=f"c{n}")] for n, call in enumerate(calls))
        self._model = ScriptedModel([*asks, [assistant_message("Done.")]])
        return self._model

    @property
    def heard(self):
        return f"{self._model.calls[-1].system_instructions} {self._model.calls[-1].input}"

    async def run(self, tools, calls, playbook="", adapter=False, **options):
        from agents import Agent, Runner, function_tool

        from skillbook.adapters.openai_agents import with_skillbook

        agent = Agent(
            "Support",
            instructions="Help." if adapter else playbook,
            model=self.model(calls),
            tools=[function_tool(tool, strict_mode=False) for tool in tools],
        )
        return await Runner.run(with_skillbook(agent) if adapter else agent, PROMPT, **options)

    def saved(self, result):
        return [json.dumps(result.to_input_list())]

    def messages(self, result):
        return result.new_items


class ClaudeAgentSDK:
    """Its command line is never started. This builds the messages and calls the hooks."""

    example, error = "claude_agent.py", ValueError
    result: ClassVar = {"duration_ms": 1, "duration_api_ms": 1, "is_error": False, "num_turns": 1}

    def __init__(self):
        self.sdk = pytest.importorskip("claude_agent_sdk")

    async def run(self, tools, calls, playbook="", adapter=False):
        from skillbook.adapters.claude_agent_sdk import skillbook_hooks
        from skillbook.tasks.task import current_task

        hooks = skillbook_hooks(current_task()) if adapter else None
        options = self.sdk.ClaudeAgentOptions(system_prompt=playbook, hooks=hooks)
        return await self.play(options, tools, calls)

    async def play(self, options, tools, calls):
        sdk, by_name = self.sdk, {tool.__name__: tool for tool in tools}
        messages = [sdk.SystemMessage("init", {"session_id": "s"})]
        self.heard = options.system_prompt

        async def hook(event, **sent):
            for matcher in (options.hooks or {}).get(event, ()):
                sent |= {"hook_event_name": event, "tool_name": name, "tool_input": arguments}
                reply = await matcher.hooks[0](sent, "id", {"signal": None})
                self.heard += f" {reply}"
                return reply.get("hookSpecificOutput", {})
            return {}

        for number, (name, arguments) in enumerate(calls):
            failed, before = True, await hook("PreToolUse")
            assert before.get("permissionDecision") in (None, "deny")
            if reason := before.get("permissionDecisionReason"):
                output = f"PreToolUse:{name} hook error: {reason}"
            else:
                try:
                    value = by_name[name](**arguments)
                    text = value if isinstance(value, str) else json.dumps(value, default=vars)
                    output, failed = [{"type": "text", "text": text}], None
                    await hook("PostToolUse", tool_response=output)
                except ValueError as error:
                    await hook("PostToolUseFailure", error=(output := str(error)))
            self.heard += f" {output}"
            messages += [
                sdk.AssistantMessage([sdk.ToolUseBlock(f"c{number}", name, arguments)], "model"),
                sdk.UserMessage([sdk.ToolResultBlock(f"c{number}", output, failed)]),
            ]
        end = sdk.ResultMessage("success", **self.result, session_id="s", result="Done.")
        return [*messages, sdk.AssistantMessage([sdk.TextBlock("Done.")], "model"), end]

    def saved(self, result):
        dicts = [dataclasses.asdict(message) for message in result]
        return [json.dumps(dicts)]

    def messages(self, result):
        return result
