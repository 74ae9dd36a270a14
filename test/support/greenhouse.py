"""A robot that has nothing in common with the simulated one."""

from robonix_pilot.core.capability import Capability, Example, Traits
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.tools.builtins import builtins_for
from robonix_pilot.core.tools.toolbox import Toolbox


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
