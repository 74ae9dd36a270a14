"""Write the JSON Schemas of the YAML files, for editors: ./run exec python tools/schemas.py

They come from the declarations that the loaders read by. A loader takes more spellings than its
schema, and also checks how keys go together.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from robonix_pilot.core.policy.keys import PolicyKeys
from robonix_pilot.core.routines.keys import RoutinesKeys
from robonix_pilot.evaluation.sentences import SentenceKeys
from robonix_pilot.evaluation.suite import CaseKeys
from robonix_pilot.executor.capabilities_keys import CapabilitiesKeys
from robonix_pilot.executor.places import PlacesKeys
from robonix_pilot.planners.goals.keys import WorldKeys
from robonix_pilot.settings.argument_schema import argument_definition
from robonix_pilot.settings.schema import DECLARATIONS
from robonix_pilot.settings.yaml_keys import keys_of
from robonix_pilot.settings.yaml_kinds import FLAG, TEXT, TEXTS, Schema, listed, number

FOLDER = Path(__file__).resolve().parents[1] / "config" / "schemas"
_SETTING_KINDS = {str: TEXT, int: number(), float: number(), bool: FLAG}


def closed(**properties: Schema) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def settings() -> Schema:
    own = closed()
    for name, declared in DECLARATIONS.items():
        group, _, key = name.rpartition(".")
        parent = own["properties"].setdefault(group, closed()) if group else own
        kind = _SETTING_KINDS.get(declared.kind, TEXTS).schema
        if declared.takes_mapping:
            kind = {"type": ["string", "object"]}
        choices = {"enum": list(declared.about.choices)} if declared.about.choices else kind
        parent["properties"][key] = {"description": declared.about.help, **choices}
    own["patternProperties"] = {r"^\w+\.\w+$": {}}
    node = closed(ros__parameters={"$ref": "#/anyOf/0"}) | {"required": ["ros__parameters"]}
    return {"anyOf": [own, {"type": "object", "additionalProperties": node}]}


SCHEMAS = {
    "capabilities": keys_of(CapabilitiesKeys).schema,
    "places": keys_of(PlacesKeys).schema,
    "policy": keys_of(PolicyKeys).schema,
    "routines": keys_of(RoutinesKeys).schema,
    "sentences": listed(keys_of(SentenceKeys)).schema,
    "settings": settings(),
    "suite": listed(keys_of(CaseKeys)).schema,
    "world": keys_of(WorldKeys).schema,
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
