"""A robot that has nothing in common with the simulated one, and model-labelled requests for it.

Run this file to see how the local model plans for it. No call is executed.
"""

import asyncio

from robonix_pilot.core.builtin_tools import builtins_for
from robonix_pilot.core.capability import Capability, Example, Traits
from robonix_pilot.core.chat import Request
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.core.policy import Policy


def _capability(name, description, properties, examples, **traits):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    shown = tuple(Example(*example) for example in examples.items())
    return Capability("ros", f"robonix/ros/{name}", description, schema, Traits(**traits), shown)


_CROP = {"crop": {"type": "string", "enum": ["tomatoes", "basil", "sweet_peppers", "lettuce"]}}
CAPABILITIES = (
    _capability(
        "irrigate",
        "Water one crop.",
        _CROP,
        {"water the basil": {"crop": "basil"}, "give the lettuce a drink": {"crop": "lettuce"}},
        background=True,
        resources=("arm",),
    ),
    _capability(
        "harvest",
        "Harvest one crop.",
        _CROP,
        {"gather the tomatoes": {"crop": "tomatoes"}, "cut the basil": {"crop": "basil"}},
        resources=("arm",),
    ),
    _capability(
        "set_vent",
        "Open or close the roof vent.",
        {"open": {"type": "boolean"}},
        {"open the vent": {"open": True}, "close the vent": {"open": False}},
    ),
    _capability(
        "rotate",
        "Turn on the spot. Left is positive.",
        {"degrees": {"type": "number"}},
        {"turn left 45 degrees": {"degrees": 45}, "turn right 30 degrees": {"degrees": -30}},
    ),
    _capability(
        "announce",
        "Say something through the loudspeaker.",
        {"text": {"type": "string"}},
        {"say good morning": {"text": "good morning"}, "announce lunch": {"text": "lunch"}},
    ),
    _capability(
        "read_temperature",
        "Tell the air temperature.",
        {},
        {"how warm is it?": {}, "check the thermometer": {}},
        read_only=True,
    ),
)
TOOLS = Toolbox(CAPABILITIES, builtins_for("ask"), Policy()).tools

REQUESTS = {
    "Water the tomatoes.": ["irrigate tomatoes"],
    "Could you irrigate the sweet peppers?": ["irrigate sweet_peppers"],
    "The basil needs watering.": ["irrigate basil"],
    "Harvest the lettuce, please.": ["harvest lettuce"],
    "Pick the peppers.": ["harvest sweet_peppers"],
    "Open the roof vent.": ["set_vent True"],
    "Please close the roof vent.": ["set_vent False"],
    "Shut the vent.": ["set_vent False"],
    "Turn left 90 degrees.": ["rotate 90"],
    "Rotate 20 degrees to the right.": ["rotate -20"],
    "Say we are closing soon.": ["announce we are closing soon"],
    "What is the temperature?": ["read_temperature"],
    "Is it hot in here?": ["read_temperature"],
    "Water the lettuce and harvest the basil.": ["irrigate lettuce", "harvest basil"],
    "Open the vent, then check the temperature.": ["set_vent True", "read_temperature"],
    "Water the basil and the tomatoes.": ["irrigate basil", "irrigate tomatoes"],
    "Turn right 15 degrees, say hello, and close the vent.": [
        "rotate -15",
        "announce hello",
        "set_vent False",
    ],
    "Water the roses.": [],
    "Burn the tomatoes.": [],
    "Open the door.": [],
    "Go to the kitchen.": [],
    "Turn left 2 radians.": [],
    "Never harvest the basil.": [],
    "I like tomatoes.": [],
}


async def _measure(url, name):
    import json

    from robonix_pilot.model.client import ChatClient
    from robonix_pilot.model.endpoint import Endpoint
    from robonix_pilot.model.plan import StepwisePlanner
    from robonix_pilot.settings.vlm import VlmSettings

    client = ChatClient(Endpoint(url, name), VlmSettings())
    model = StepwisePlanner(client)
    for text, wanted in REQUESTS.items():
        *_, reply = [item async for item in model.propose(Request("", (UserMessage(text),), TOOLS))]
        calls = [
            " ".join([call.name, *map(str, json.loads(call.arguments).values())])
            for call in reply.message.calls
        ]
        acts = [call for call in calls if not call.startswith(("ask_user", "look", "read_"))]
        verdict = (
            "right" if calls == wanted or not (wanted or acts) else "WRONG" if acts else "idle"
        )
        print(f"{verdict:5}  {text}  ->  {calls or reply.message.text[:60]}", flush=True)
    await client.close()


if __name__ == "__main__":
    from robonix_pilot.model.local import serve

    with serve() as local:
        asyncio.run(_measure(local.url, local.name))
