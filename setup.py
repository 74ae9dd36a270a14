"""The pip install. colcon does not read this file: it builds CMakeLists.txt.

Where the ROS wheels can be had, the same CMakeLists.txt is built against them, and the generated
messages go into the wheel. Elsewhere the wheel is pure Python, and its pilot serves gRPC only.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
sys.path.insert(0, str(ROOT / "tools"))

import interfaces  # noqa: E402


def why_no_ros() -> str:
    if os.environ.get("PILOT_ROS") == "none":
        return "PILOT_ROS is none"
    if "ROS_DISTRO" in os.environ:
        return "a ROS 2 is sourced, and colcon builds for that"
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or sys.version_info >= (3, 14):
        return "there are no ROS wheels for this machine and Python"
    if missing := interfaces.missing_tools():
        return f"they need {missing}"
    return ""


class BinaryDistribution(Distribution):
    def has_ext_modules(self):
        return True


class BuildWithMessages(build_py):
    def run(self):
        super().run()
        if not self.editable_mode:
            with tempfile.TemporaryDirectory() as work:
                self.build_messages(Path(work))
                self.collect(Path(work, "install"))

    def build_messages(self, work):
        site = Path(metadata.distribution("ros-ament-cmake-core").locate_file(""))
        prefix = site.parents[2]
        interfaces.mend_wheels(prefix)
        interfaces.stage(work)
        libraries = [prefix / "lib", *site.glob("ros_*.libs")]
        environment = os.environ | {
            "AMENT_PREFIX_PATH": str(prefix),
            "CMAKE_PREFIX_PATH": str(prefix),
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
        }
        for command in interfaces.commands(work, Path(sys.executable), "-GNinja"):
            subprocess.run(command, env=environment, check=True)

    def collect(self, install):
        built = next(install.glob("**/*-packages/robonix_pilot"))
        package = Path(self.build_lib, "robonix_pilot")
        for name in ("msg", "srv", "action"):
            sources = shutil.ignore_patterns("*.c", "__pycache__")
            shutil.copytree(built / name, package / name, ignore=sources, dirs_exist_ok=True)
        for module in built.glob("*.so"):
            shutil.copy(module, package)
        # ROS loads the type support by name, from the environment's own lib folder.
        kept = Path(os.path.relpath(Path(self.build_lib).parent / "ros"))
        kept.mkdir(exist_ok=True)
        libraries = [shutil.copy(library, kept) for library in install.glob("lib/*.so")]
        self.distribution.data_files.append(("lib", libraries))


def ros_options():
    if reason := why_no_ros():
        print(f"robonix_pilot: building without the ROS messages: {reason}", file=sys.stderr)
        return {}
    pins = (ROOT / "requirements" / "ros-jazzy.txt").read_text().splitlines()
    return {
        "setup_requires": [pin for pin in pins if not pin.startswith("#")],
        "distclass": BinaryDistribution,
        "cmdclass": {"build_py": BuildWithMessages},
    }


setup(
    version=ElementTree.parse(ROOT / "package.xml").findtext("version"),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/robonix_pilot"]),
        ("share/robonix_pilot", ["package.xml", "plugin.xml"]),
        *(  # `init` and `include: package://` read these
            (f"share/robonix_pilot/{folder}", [str(path) for path in folder.iterdir()])
            for folder in Path("config").iterdir()
            if folder.is_dir()
        ),
    ],
    **ros_options(),
)
