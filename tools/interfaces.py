"""Build the ROS package with CMake where there is no colcon: for `./run` and for pip."""

from __future__ import annotations

import os
import re
import shutil
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = (
    "CMakeLists.txt",
    "package.xml",
    "plugin.xml",
    "action",
    "config",
    "launch",
    "msg",
    "proto",
    "robonix_pilot",
    "scripts",
    "srv",
)


def missing_tools() -> str:
    """What this machine lacks to compile the messages, or nothing."""
    if not (shutil.which(os.environ.get("CXX", "c++")) or shutil.which("g++")):
        return "a C++ compiler (sudo apt install g++)"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "the Python headers (sudo apt install python3-dev)"
    return ""


def mend_wheels(prefix: Path) -> None:
    """The message wheels name their builder's include folders, and CMake refuses missing ones."""
    for path in prefix.glob("share/*/cmake/*generator_pyExport.cmake"):
        text = path.read_text()
        mended = re.sub(r'(?<=INTERFACE_INCLUDE_DIRECTORIES )"/opt/python/.*"', '""', text)
        if mended != text:
            path.unlink()  # it may be a hard link into the installer's cache
            path.write_text(mended)


def stage(work: Path) -> None:
    """Link the sources into a folder of their own.

    CMake refuses include folders below its source folder, where a virtual environment often is.
    """
    folder = work / "stage"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name in SOURCES:
        (folder / name).symlink_to(ROOT / name)


def commands(work: Path, python: Path, *options: str) -> list[list[str]]:
    """The commands that configure what `stage` linked, and install it in `work/install`."""
    build = str(work / "build")
    configure = ["cmake", "-S", str(work / "stage"), "-B", build, "-Wno-dev", *options]
    configure += [f"-DCMAKE_INSTALL_PREFIX={work / 'install'}", f"-DPython3_EXECUTABLE={python}"]
    configure += ["-DBUILD_TESTING=OFF"]
    jobs = str(len(os.sched_getaffinity(0)))
    return [configure, ["cmake", "--build", build, "--parallel", jobs, "--target", "install"]]
