"""Read the settings among `--ros-args`.

ROS would guess each value's type from its looks, and only once it runs. Read here, `model:=12E3`
stays a name, an error has a file and a line, and the settings are known before ROS is joined.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.layer import SIM_TIME, Layer, Unknown, is_distinctive
from robonix_pilot.settings.schema import DECLARATIONS
from robonix_pilot.settings.sections import read_file

NODE = "pilot"
_PARAM = ("-p", "--param")
_FLAGS = {flag for declaration in DECLARATIONS.values() for flag in declaration.flags}


def node_name(ros_args: Sequence[str]) -> str:
    """The pilot's full name once remapped. As in ROS, the first rule of each kind wins."""
    name = namespace = ""
    for option, argument in itertools.pairwise(ros_args):
        for key, value in (
            _assignment(argument, (NODE, name)) if option in ("-r", "--remap") else ()
        ):
            if key in ("__node", "__name"):
                name = name or value
            elif key == "__ns":
                namespace = namespace or value
    return f"{namespace.rstrip('/')}/{name or NODE}"


def uses_sim_time(ros_args: Sequence[str]) -> bool:
    return bool(parameter_layer(ros_args).sim_time)


def parameter_layer(ros_args: Sequence[str]) -> Layer:
    layer = Layer()
    node = node_name(ros_args)
    for option, argument in itertools.pairwise(ros_args):
        if option == "--params-file":
            read_file(layer, yaml_file.load(argument), node, shared=True)
        elif option in _PARAM:
            for name, text in _assignment(argument, (node, node.rpartition("/")[2])):
                _set(layer, name, text)
    layer.faults += _misplaced(ros_args, layer)
    for name, source in layer.sources.items():
        if DECLARATIONS[name].about.secret:
            raise ConfigError(
                f"{source}: {name} cannot be a ROS parameter, which any node can read; "
                f"set {DECLARATIONS[name].variables[0]} instead"
            )
    return layer


def _misplaced(ros_args: Sequence[str], layer: Layer) -> Iterator[str]:
    """Settings that ROS would take for something else. No value is shown: it may be a secret."""
    for option, argument in itertools.pairwise([*ros_args, ""]):
        target, assigns, _ = argument.partition(":=")
        key, flag = target.rpartition(":")[2], argument.partition("=")[0]
        if option in _PARAM and not assigns:
            yield f"--ros-args: {option} takes NAME:=VALUE"
        elif assigns and is_distinctive(key) and key not in layer.values:
            yield f"--ros-args: {target!r:.60} sets nothing in this node; write -p {key}:=VALUE"
        elif flag in (*_FLAGS, "--config-json"):
            yield f"{flag} stands among ROS's arguments; put it before --ros-args"
        elif flag in (*_PARAM, "--params-file") and flag != argument:
            yield f"--ros-args: put a space after {flag}, and no '='"


def _set(layer: Layer, name: str, text: str) -> None:
    if name == SIM_TIME:
        layer.sim_time = yaml_file.parse(f"{name}: {text}", "--ros-args").mapping()[name].flag()
        return
    if name not in DECLARATIONS:
        layer.pass_over(name, "--ros-args", Unknown.REFUSE_TYPOS)
        return
    source = f"-p {name}"
    if text.startswith(("'", '"')):
        text = yaml_file.parse(text, source).text()
    layer.set(name, DECLARATIONS[name].parse(text, source), source)


def _assignment(argument: str, nodes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The two sides of `[node:]key:=value`, if it is one and is meant for one of these nodes."""
    target, separator, value = argument.partition(":=")
    node, _, key = target.rpartition(":")
    if separator and (not node or node in nodes):
        yield key, value
