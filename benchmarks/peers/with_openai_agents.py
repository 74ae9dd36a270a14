"""openai-agents: a streamed run over chat completions, with tracing off and no session."""

import asyncio

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from benchmarks.peers import common


async def main() -> None:
    set_tracing_disabled(True)
    client = AsyncOpenAI(base_url=common.url(), api_key="none")
    agent = Agent(
        name="robot",
        instructions=common.PROMPT,
        model=OpenAIChatCompletionsModel(common.MODEL, client),
        tools=[function_tool(function) for function in common.functions(asynchronous=True)],
    )
    for text in common.instructions():
        async for _ in Runner.run_streamed(agent, text, max_turns=common.MAX_STEPS).stream_events():
            pass


if __name__ == "__main__":
    asyncio.run(main())
