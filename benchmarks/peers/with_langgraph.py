"""LangGraph: the prebuilt agent, streamed, with no checkpointer."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from benchmarks.peers import common


def main() -> None:
    model = ChatOpenAI(model=common.MODEL, base_url=common.url(), api_key="none")
    agent = create_agent(model, common.functions(asynchronous=False), system_prompt=common.PROMPT)
    for text in common.instructions():
        state = {"messages": [{"role": "user", "content": text}]}
        for _ in agent.stream(state, {"recursion_limit": common.MAX_STEPS}, stream_mode="messages"):
            pass


if __name__ == "__main__":
    main()
