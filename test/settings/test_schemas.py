import json
import runpy

import pytest
import yaml
from jsonschema import Draft7Validator

from robonix_pilot.executor.capabilities_file import BUILT_IN
from support.commands import ROOT

TOOL = runpy.run_path(str(ROOT / "tools" / "schemas.py"))
SHIPPED = {
    "capabilities": [
        "config/nav2/capabilities.yaml",
        "config/nav2/seeing.yaml",
        "robonix_pilot/sim/capabilities.yaml",
    ],
    "places": ["config/nav2/places.yaml"],
    "policy": ["config/policy.yaml", "config/nav2/policy.yaml"],
    "routines": ["config/nav2/routines.yaml"],
    "settings": ["config/pilot.yaml"],
}


def test_the_schemas_are_current():
    assert TOOL["DRIVERS"].keys() == BUILT_IN.keys()
    for path, text in TOOL["files"]().items():
        assert path.read_text() == text, "run: ./run exec python tools/schemas.py"


@pytest.mark.parametrize("kind", SHIPPED)
def test_they_take_the_shipped_files_and_refuse_a_typo(kind):
    validator = Draft7Validator(json.loads((ROOT / f"config/schemas/{kind}.json").read_text()))
    for name in SHIPPED[kind]:
        validator.validate(data := yaml.safe_load((ROOT / name).read_text()))
        assert not validator.is_valid(data | {"tpyo": 1})
