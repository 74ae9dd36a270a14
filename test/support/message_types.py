"""Message classes from the text of .msg files, by ROS's own generator. They cannot be sent."""

import importlib
import json
import sys
from pathlib import Path

from rosidl_adapter.msg import convert_msg_to_idl


def generate(folder, package, definitions):
    """The package's `msg` module. `definitions` has each type's lines, with `;` between them."""
    from ament_index_python import get_package_share_directory
    from rosidl_generator_py import generate_py

    (folder / "msg").mkdir()
    for name, lines in definitions.items():
        path = Path("msg", f"{name}.msg")
        (folder / path).write_text("\n".join(line.strip() for line in lines.split(";")))
        convert_msg_to_idl(folder, package, path, folder / "msg")
    arguments = {
        "package_name": package,
        "output_dir": str(folder / package),
        "template_dir": f"{get_package_share_directory('rosidl_generator_py')}/resource",
        "idl_tuples": [f"{folder}:msg/{name}.idl" for name in definitions],
        "target_dependencies": [],
    }
    (folder / "arguments.json").write_text(json.dumps(arguments))
    generate_py(str(folder / "arguments.json"), [])
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module(f"{package}.msg")
    finally:
        sys.path.remove(str(folder))
