"""pydantic-ai: a run with a handler of its event stream, over chat completions."""

import asyncio
from collections.abc import AsyncIterable

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.peers import common


async def drain(_context: object, events: AsyncIterable[object]) -> None:
    async for _ in events:
        pass


async def main() -> None:
    model = OpenAIChatModel(common.MODEL, provider=OpenAIProvider(common.url(), api_key="none"))
    agent = Agent(model, instructions=common.PROMPT, tools=common.functions(asynchronous=True))
    limits = UsageLimits(request_limit=common.MAX_STEPS)
    for text in common.instructions():
        await agent.run(text, event_stream_handler=drain, usage_limits=limits)


if __name__ == "__main__":
    asyncio.run(main())
