"""Write the JSON Schemas of the YAML files, for editors: ./run exec python tools/schemas.py

They help with keys and types. The pilot's own loaders decide what is valid.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from robonix_pilot.core.builtin_tools import NAME
from robonix_pilot.core.capability import TRAIT_NAMES
from robonix_pilot.core.policy.keys import PolicyKeys
from robonix_pilot.core.routines.keys import RoutinesKeys
from robonix_pilot.settings.argument_schema import argument_definition
from robonix_pilot.settings.schema import DECLARATIONS
from robonix_pilot.settings.yaml_keys import keys_of

FOLDER = Path(__file__).resolve().parents[1] / "config" / "schemas"
Schema = dict[str, Any]
TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}
ANY: Schema = {}


def keys(needs: str = "", /, **properties: Schema) -> Schema:
    closed = {"type": "object", "properties": properties, "additionalProperties": False}
    return closed | ({"required": needs.split()} if needs else {})


def listed(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def named(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def ros(**more: Schema) -> Schema:
    return keys("name type", name=TEXT, type=TEXT, **more)


TEXTS = {"anyOf": [TEXT, listed(TEXT)]}
FRAMES = keys("frame child", frame=TEXT, child=TEXT)
TRAITS = dict.fromkeys(TRAIT_NAMES, FLAG) | {
    "resources": TEXTS,
    "timeout_s": NUMBER,
    "retries": NUMBER,
}
ARGUMENT = {"$ref": "#/definitions/argument"}
DRIVERS = {
    "action": ros(message=ANY, feedback=ANY, result=ANY),
    "service": ros(message=ANY, result=ANY),
    "publish": ros(message=ANY, duration_s=ANY, rate_hz=NUMBER, stop_message=ANY),
    "read": ros(max_age_s=NUMBER, result=ANY),
    "tf": FRAMES,
    "remember": keys(name=TEXT, type=TEXT, max_age_s=NUMBER, tf=FRAMES),
    "places": {"enum": ["list", "rename", "forget"]},
    "mcp": keys(
        "tool",
        tool=TEXT,
        url=TEXT,
        command=listed(ANY),
        env=named(ANY),
        halt={"enum": ["notify", "wait"]},
    ),
    "locate": keys(
        "image camera_info",
        **dict.fromkeys(["image", "camera_info", "depth", "depth_info", "frame"], TEXT),
        max_age_s=NUMBER,
        min_score=NUMBER,
        detections=ros(),
        classes=TEXTS,
        detector=keys(model=TEXT, python=TEXT),
        keep_looking=keys("every_s", every_s=NUMBER, **{"for": TEXTS}),
    ),
    "recall": keys(),
    "approach": keys(
        "drive map tf", drive=TEXT, map=TEXT, tf=FRAMES, distance_m=NUMBER, radius_m=NUMBER
    ),
}


def capabilities() -> Schema:
    entry = keys(
        "name description",
        name=TEXT | {"pattern": NAME},
        description=TEXT,
        arguments=named(ARGUMENT),
        optional=FLAG,
        moves=TEXT,
        succeeded_if=TEXT,
        examples=listed(keys("instruction", instruction=TEXT, arguments=named(ANY))),
        **{name: kind for name, kind in TRAITS.items() if name != "start_early"},
        **DRIVERS,
    )
    part = keys(
        actions=named(TEXTS),
        odometry=TEXT,
        joint_states=TEXT,
        joints=TEXTS,
        max_speed=NUMBER,
        max_turn_rate=NUMBER,
        goal_tolerance=NUMBER,
        pose=FRAMES,
    )
    entry["additionalProperties"] = {"type": "object"}  # a driver of another package
    return keys(
        include=TEXTS, places_file=TEXT, moving_parts=named(part), capabilities=listed(entry)
    )


def places() -> Schema:
    return keys(
        "places",
        frame=TEXT,
        places=named(keys("x y", x=NUMBER, y=NUMBER, yaw_deg=NUMBER, frame=TEXT)),
    )


def settings() -> Schema:
    own = keys()
    for name, declared in DECLARATIONS.items():
        group, _, key = name.rpartition(".")
        parent = own["properties"].setdefault(group, keys()) if group else own
        kind = {str: TEXT, int: NUMBER, float: NUMBER, bool: FLAG}.get(declared.kind, TEXTS)
        choices = {"enum": list(declared.about.choices)} if declared.about.choices else kind
        parent["properties"][key] = {"description": declared.about.help, **choices}
    own["patternProperties"] = {r"^\w+\.\w+$": ANY}
    under_a_node = named(keys("ros__parameters", ros__parameters={"$ref": "#/anyOf/0"}))
    return {"anyOf": [own, under_a_node]}


SCHEMAS = {
    "capabilities": capabilities(),
    "places": places(),
    "policy": keys_of(PolicyKeys).schema,
    "routines": keys_of(RoutinesKeys).schema,
    "settings": settings(),
}


def files() -> dict[Path, str]:
    made = {}
    for name, declared in SCHEMAS.items():
        schema = {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": f"robonix_pilot {name}",
            **declared,
        }
        if "#/definitions/argument" in json.dumps(declared):
            schema["definitions"] = {"argument": argument_definition()}
        made[FOLDER / f"{name}.json"] = json.dumps(schema, indent=1) + "\n"
    return made


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in files().items():
        path.write_text(text)
