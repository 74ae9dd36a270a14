"""Traits of Robonix's contracts, whose providers state none."""

import re
from fnmatch import fnmatchcase

from robonix_pilot.core.capability import Traits

_READS = Traits(read_only=True)
_DRIVES = Traits(resources=("base",), repeatable=False)  # it may do more, or go by an amount
_NAVIGATES = Traits(resources=("base",))
_BASES = ("chassis", "base", "quadruped", "drone")

# The first pattern that matches applies.
_STANDARD = {
    "primitive/camera/snapshot": _READS,
    "primitive/camera/depth_snapshot": _READS,
    "primitive/lidar/snapshot": _READS,
    **{f"primitive/{base}/{part}": _READS for base in _BASES for part in ("state", "odom", "pose")},
    "primitive/drone/list_capabilities": _READS,
    **{f"primitive/{base}/*": _DRIVES for base in _BASES},
    "service/navigation/get_speed_limit": _READS,
    "service/navigation/costmap": _READS,
    "service/navigation/*speed*": Traits(),  # these change a drive that is under way
    "service/navigation/*": _NAVIGATES,
    "service/map/get_pose": _READS,
    "service/map/get_mode": _READS,
    "service/map/list_maps": _READS,
    "*/memory/search": _READS,
    "*/memory/hybrid_search": _READS,
    "*/memory/save": Traits(concurrent_safe=True),
    "*/speech/speak": Traits(concurrent_safe=True, resources=("speaker",)),
    "*/speech/list_speakers": _READS,
    "system/scene/go_to": _NAVIGATES,
    "system/scene/find": _READS,
    "system/scene/get_*": _READS,
    "system/scene/goal_*": _READS,
    "system/scene/list_*": _READS,
    "system/executor/builtin/read_file": _READS,
    "system/executor/builtin/list_dir": _READS,
}
_NAMES_A_DRIVE = re.compile(
    r"[/_](navigate|nav|go|goto|drive|walk|explore|patrol|wander|follow|guide|escort|approach"
    r"|dock|undock|deliver|fetch|spin|rotate|turn_(left|right|around)|back_?up|move)([/_]|$)"
)
_NAMES_A_LIMB = re.compile(r"[/_](arm|gripper|hand|head|joint)s?([/_]|$)")


def standard_traits(contract_id: str, *, is_async: bool) -> Traits:
    """Skills and services are built from other contracts. One that may drive holds the base."""
    for pattern, traits in _STANDARD.items():
        if fnmatchcase(contract_id, f"robonix/{pattern}"):
            return traits
    if contract_id.startswith(("robonix/ros/", "robonix/primitive/", "robonix/system/")):
        return Traits()
    is_long_skill = is_async and contract_id.startswith("robonix/skill/")
    may_drive = is_long_skill or _NAMES_A_DRIVE.search(f"/{contract_id}")
    return _DRIVES if may_drive and not _NAMES_A_LIMB.search(contract_id) else Traits()
