"""rai-core: the graph of its ReActAgent, without the agent's 0.1 s poll and with no ROS."""

from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from rai.agents.langchain import create_react_runnable

from benchmarks.peers import common


def main() -> None:
    model = ChatOpenAI(model=common.MODEL, base_url=common.url(), api_key="none", streaming=True)
    tools = [tool(function) for function in common.functions(asynchronous=False)]
    agent = create_react_runnable(model, tools, common.PROMPT)
    for text in common.instructions():
        state = {"messages": [HumanMessage(text)]}
        for _ in agent.stream(state, {"recursion_limit": common.MAX_STEPS}):
            pass


if __name__ == "__main__":
    main()
