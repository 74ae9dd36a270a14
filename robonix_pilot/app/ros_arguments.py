"""Which of the user's `--ros-args` go to the pilot's node, and which to the embedded executor."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from robonix_pilot.settings.ros_args import node_name, uses_sim_time

_PARAMETERS = ("-p", "--param", "--params-file")
_REMAPS = ("-r", "--remap")


def with_sim_time(ros_args: Sequence[str], wanted: bool) -> list[str]:
    """ROS takes its clock only from its own arguments, and a config file may choose it too."""
    missing = wanted and not uses_sim_time(ros_args)
    return [*ros_args, *(["--ros-args", "-p", "use_sim_time:=true"] if missing else [])]


def for_pilot(ros_args: Sequence[str]) -> list[str]:
    """Our loader has read the parameters, and ROS would refuse some files that it accepts."""
    kept = _without(ros_args, lambda option, _: option in _PARAMETERS)
    sim_time = ["-p", "use_sim_time:=true"] if uses_sim_time(ros_args) else []
    return ["--ros-args", *sim_time, *kept]


def for_executor(ros_args: Sequence[str]) -> list[str]:
    """The same namespace, remappings and clock, under the executor's own node name."""

    def names_the_node(option: str, rule: str) -> bool:
        key = rule.partition(":=")[0].rpartition(":")[2]
        return option in _REMAPS and key in ("__node", "__name", "__ns")

    namespace = node_name(ros_args).rpartition("/")[0] or "/"
    return [*_without(for_pilot(ros_args), names_the_node), "-r", f"__ns:={namespace}"]


def _without(arguments: Sequence[str], unwanted: Callable[[str, str], bool]) -> list[str]:
    """The arguments, less each unwanted pair of an option and its value."""
    kept: list[str] = []
    for argument in arguments:
        if kept and unwanted(kept[-1], argument):
            kept.pop()
        else:
            kept.append(argument)
    return kept
