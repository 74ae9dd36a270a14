"""Traits of Robonix's standard contracts, whose providers state none."""

from fnmatch import fnmatchcase

from robonix_pilot.core.capability import Traits

_READS = Traits(read_only=True)
_DRIVES = Traits(resources=("base",))

_STANDARD = {
    "primitive/camera/snapshot": _READS,
    "primitive/camera/depth_snapshot": _READS,
    "primitive/lidar/snapshot": _READS,
    "primitive/chassis/move": _DRIVES,
    "service/navigation/navigate": _DRIVES,
    "service/map/get_pose": _READS,
    "*/memory/search": _READS,
    "*/memory/save": Traits(concurrent_safe=True),
    "*/speech/speak": Traits(concurrent_safe=True, resources=("speaker",)),
    "*/speech/list_speakers": _READS,
    "system/scene/list_objects": _READS,
    "system/scene/list_relations": _READS,
    "system/scene/goal_near": _READS,
    "system/scene/goal_room": _READS,
    "system/scene/get_object_context": _READS,
    "system/scene/get_robot_context": _READS,
    "system/scene/get_scene_graph": _READS,
    "system/executor/builtin/read_file": _READS,
    "system/executor/builtin/list_dir": _READS,
}


def standard_traits(contract_id: str) -> Traits:
    for pattern, traits in _STANDARD.items():
        if fnmatchcase(contract_id, f"robonix/{pattern}"):
            return traits
    return Traits()
