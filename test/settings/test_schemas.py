"""The JSON Schemas of the YAML files, against what is shipped and what the manual shows."""

import json
import re
import runpy
import subprocess
import sys

import pytest
from jsonschema import Draft7Validator

from robonix_pilot.settings import yaml_file
from support.commands import ROOT

TOOL = ROOT / "tools" / "schemas.py"
VALIDATORS = {
    path.stem: Draft7Validator(json.loads(path.read_text()))
    for path in (ROOT / "config" / "schemas").glob("*.json")
}
FENCE = re.compile(r"(?ms)^ *```yaml\n(.*?)^ *```$")
TEXTS = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in ("benchmarks/faults", "config", "robonix_pilot", "test/released")
    for path in sorted((ROOT / folder).rglob("*.yaml"))
} | {
    f"{page.name}-{number}": text
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, text in enumerate(FENCE.findall(page.read_text()))
}


def kinds_that_take(data):
    return [kind for kind, validator in VALIDATORS.items() if validator.is_valid(data)]


def test_the_schemas_are_current():
    for path, text in runpy.run_path(str(TOOL))["files"]().items():
        assert path.read_text() == text, "run: ./run exec python tools/schemas.py"
        Draft7Validator.check_schema(json.loads(text))


def test_they_are_made_without_ros():
    code = f"import runpy, sys; runpy.run_path({str(TOOL)!r}); sys.exit('rclpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@pytest.mark.parametrize("name", TEXTS)
def test_each_file_and_example_fits_one_schema_and_a_typo_fits_none(name):
    data = yaml_file.parse(TEXTS[name], name).data()
    errors = {kind: [e.message for e in v.iter_errors(data)] for kind, v in VALIDATORS.items()}
    assert len(kinds_that_take(data)) == 1, errors
    (data[0] if isinstance(data, list) else data)["tpyo"] = 1
    assert kinds_that_take(data) == []


@pytest.mark.parametrize(
    ("keys", "fits"),
    [
        ("recall: ", True),
        ("wait: 5", True),  # a driver of another package
        ("recall: {}, read_onyl: true", False),
        ("recall: {}, start_early: true", False),
        ("recall: {}, arguments: {a: {type: string, maximum: 1}}", False),
        ("recall: {}, arguments: {a: {type: array, items: {type: numbr}}}", False),
        ("locate: {image: a, camera_info: b, optical_frame: c}", True),
        ("publish: {name: a, type: b, rate_hz: 101}", False),
        ("remember: {tf: {frame: a, child: b}, name: c}", False),
    ],
)
def test_an_entry_is_checked_in_depth(keys, fits):
    file = yaml_file.parse(f"capabilities: [{{name: a, description: b, {keys}}}]", "f")
    assert VALIDATORS["capabilities"].is_valid(file.data()) == fits
