"""What the manual lets programs rely on. To remove a line of surface.txt, give the upgrade step.

To pin what is new: ROBONIX_TEST_PIN=1 ./run test test/released
"""

import asyncio
import dataclasses
import enum
import os
import pkgutil
import re
import tempfile
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from robonix_pilot.cli.main import SUBCOMMANDS
from robonix_pilot.core.capability import TRAIT_NAMES
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.settings.schema import DECLARATIONS
from support.commands import ROOT, launch_arguments, parser_of

PINNED = Path(__file__).with_name("surface.txt")
REFERENCE = (ROOT / "docs" / "interfaces.md").read_text()


def messages():
    for path in sorted(p for kind in ("msg", "srv", "action") for p in (ROOT / kind).iterdir()):
        section = position = 0
        for line in path.read_text().splitlines():
            line = " ".join(line.partition("#")[0].split())
            if line == "---":
                section, position = section + 1, 0
            elif line:  # a field's position is part of its wire format
                position += "=" not in line
                yield f"{path.name} {section}.{0 if '=' in line else position} {line}"


def grpc():
    for path in sorted((ROOT / "robonix_pilot" / "rpc" / "descriptors").glob("*.binpb")):
        for file in descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file:
            for service in file.service:
                for method in service.method:
                    types = f"{method.input_type} {method.output_type}"
                    yield f"{path.stem} {file.package}.{service.name}/{method.name} {types}"
            for kind in file.enum_type if file.package == "robonix_pilot.v1" else ():
                yield from (f"{path.stem} {kind.name} {v.number} {v.name}" for v in kind.value)
            ours = file.package in ("robonix.pilot", "robonix_pilot.v1")
            for message in file.message_type if ours else ():
                for field in message.field:
                    kind = field.type_name or field.Type.Name(field.type)
                    yield f"{path.stem} {message.name} {field.number} {field.name} {kind}"


def settings():
    for name, declared in DECLARATIONS.items():
        about = declared.about
        for spelling in (*declared.flags, *declared.variables, *about.keys, *about.choices):
            yield f"{name} {declared.kind.__name__} {spelling}"
    yield from (f"trait {name}" for name in TRAIT_NAMES)


def flags():
    pytest.importorskip("robonix_pilot.msg")
    of_settings = {flag for declared in DECLARATIONS.values() for flag in declared.flags}

    for command in [(), *((name,) for name in SUBCOMMANDS)]:
        for action in parser_of(*command)._actions:
            for flag in set(action.option_strings or [f"<{action.dest}>"]) - of_settings:
                yield " ".join(["robonix-pilot", *command, flag])


def graph():
    """The topics and services of a running pilot, but for ROS's own."""
    pytest.importorskip("robonix_pilot.msg")
    from support.stack import Stack

    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        node, namespace = stack.probe.node, stack.namespace
        listings = {
            "publishes": node.get_publisher_names_and_types_by_node,
            "subscribes": node.get_subscriber_names_and_types_by_node,
            "serves": node.get_service_names_and_types_by_node,
        }
        # The action is the last thing that the node makes, so the rest is discovered by then.
        stack.probe.ask(stack.probe.goal("hello").get_result_async)
        for role, listing in listings.items():
            for name, (kind, *_) in listing("pilot", namespace):
                if not kind.startswith(("rcl_interfaces/", "type_description_interfaces/")):
                    yield f"{role} {name.removeprefix(namespace + '/')} {kind}"


def launch():
    for path in sorted((ROOT / "launch").glob("*.py")):
        yield from (f"{path.name} {name}" for name in launch_arguments(path.name))


def python():
    """The names that the manual lists, and those of their members that it mentions."""
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", manual))))
    for module, names in re.findall(r"(?m)^\| `(robonix_pilot\.[\w.]+)` \| (.*?) \|", REFERENCE):
        for name in re.findall(r"`(\w+)`", names):
            found = pkgutil.resolve_name(f"{module}:{name}")
            members = {key for key in vars(found) if not key.startswith("_")}
            if dataclasses.is_dataclass(found):
                members |= {field.name for field in dataclasses.fields(found)}
            yield f"{module}.{name}"
            for key in members:
                if key in shown or issubclass(found, enum.Enum):
                    yield f"{module}.{name}.{key}"


@pytest.mark.parametrize("describe", [messages, grpc, settings, graph, flags, launch, python])
def test_the_public_surface_only_grows(describe):
    prefix = f"{describe.__name__}: "
    now = {prefix + line for line in describe()}
    everything = set(PINNED.read_text().splitlines())
    if os.environ.get("ROBONIX_TEST_PIN"):
        everything |= now
        PINNED.write_text("".join(f"{line}\n" for line in sorted(everything)))
    pinned = {line for line in everything if line.startswith(prefix)}
    assert sorted(pinned - now) == [], "a released program may use these"
    assert sorted(now - pinned) == [], "these are new: pin them, as this file's first lines say"


async def test_a_drivers_host_has_its_public_members(tmp_path):
    pytest.importorskip("rclpy")
    host, changed = Host(Places(tmp_path / "places.yaml")), []
    host.on_schemas_changed(lambda: changed.append(True))
    try:
        host.schemas_changed()
        assert changed
        assert await host.spawn(asyncio.sleep(0, "done")) == "done"
        assert host.ros.node.get_name() == "pilot_executor"
    finally:
        await host.close()
