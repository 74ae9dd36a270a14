"""What the model can write besides the robot's capabilities."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.builtin_tools import LOOK
from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.steps import CLAIM, ELSE, IF, UNLESS

CANCEL = Tool("cancel", "Give up what the robot is doing now.", {})
CAMERA = Tool(
    "see",  # under its own name, a model would take it for "look for my watch"
    LOOK.description,
    LOOK.schema,
    (Example("what colour is that wall?", {"question": "what colour is that wall"}),),
    read_only=True,
)
_CLAIM = {"properties": {CLAIM: {"type": "string"}}, "required": [CLAIM]}
CONDITION_TOOLS = (
    Tool(IF, "Go on only if that is true.", _CLAIM, read_only=True),
    Tool(UNLESS, "Go on only if that is false.", _CLAIM, read_only=True),
    Tool(ELSE, "What to do otherwise follows.", {}, read_only=True),
)


def real_name(name: str, tools: Sequence[Tool]) -> str:
    """Of a tool that the model has written."""
    is_the_camera = name == CAMERA.name and all(tool.name != name for tool in tools)
    return LOOK.contract_id if is_the_camera else name
