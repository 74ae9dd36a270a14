"""The slow half of `./run`: install the dependencies, build the messages, and write `activate`."""

from __future__ import annotations

import configparser
import fcntl
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import interfaces
from interfaces import ROOT

SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
# All but `ros`, which has its own lock, and `detector`, which brings PyTorch.
ALL_EXTRAS = (
    *("anthropic", "conditions", "goals", "local", "mcap", "mcp", "notify", "otel", "panel"),
    *("prices", "routines", "speech", "vla", "voice", "web", "test", "dev"),
)


class SetupError(Exception):
    """One line for the user."""


@dataclass(frozen=True)
class Environment:
    home: Path
    ros: str  # jazzy, kilted, sourced or none
    deps: str  # locked, oldest or newest

    @property
    def venv(self) -> Path:
        return self.home / "venv"

    @property
    def python(self) -> Path:
        return self.venv / "bin" / "python"

    @property
    def uses_wheels(self) -> bool:
        return self.ros not in ("sourced", "none")

    def set_up(self, packages: str, build: str) -> None:
        """Redo each step whose fingerprint has changed. A step cut short leaves no mark."""
        if (self.home / f"ready-{packages}-{build}").exists() and self.python.exists():
            return  # by the call that held the lock
        self.check_machine()
        (self.home / "setup.log").write_text("")
        self.unmark("ready")
        if not self.is_sound():
            self.create()
        if not (self.home / f"packages-{packages}").exists():
            self.unmark("packages")
            self.install()
            (self.home / f"packages-{packages}").touch()
        self.write_activate()
        if self.ros == "none":
            print("There is no ROS 2 here, so the pilot serves gRPC only.")
            (self.home / "install" / "bin").mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / "scripts" / "pilot", self.home / "install" / "bin" / "robonix-pilot")
        else:
            self.build()
        (self.home / f"ready-{packages}-{build}").touch()

    def check_machine(self) -> None:
        if not find_spec("ensurepip"):
            raise SetupError("Python's venv module is missing (sudo apt install python3-venv)")
        if self.ros != "none" and (missing := interfaces.missing_tools()):
            raise SetupError(f"the ROS messages need {missing}; PILOT_ROS=none does without ROS")
        if self.uses_wheels and sys.version_info >= (3, 14):
            raise SetupError("the ROS wheels are for Python 3.10 to 3.13; name one in PILOT_PYTHON")
        if self.ros == "sourced":
            if not shutil.which("cmake") or not shutil.which("make"):
                raise SetupError("the ROS messages need CMake (sudo apt install cmake make)")
            if subprocess.run(
                [sys.executable, "-c", "import rclpy"], capture_output=True
            ).returncode:
                raise SetupError(
                    f"{sys.executable} cannot import the sourced ROS 2's rclpy; "
                    "set PILOT_PYTHON to the Python that ROS uses, such as /usr/bin/python3"
                )

    def is_sound(self) -> bool:
        """A virtual environment does not survive a move, or a change of its interpreter."""
        mark = self.venv / "made-for"
        return self.python.exists() and mark.exists() and mark.read_text() == str(self.home / SITE)

    def create(self) -> None:
        self.unmark("packages")
        for name in ("venv", "build", "install"):
            shutil.rmtree(self.home / name, ignore_errors=True)
        shared = ["--system-site-packages"] if self.ros == "sourced" else []
        self.step(
            "Creating a virtual environment", [sys.executable, "-m", "venv", *shared, self.venv]
        )
        (self.venv / "made-for").write_text(str(self.home / SITE))

    def install(self) -> None:
        pip = [str(self.python), "-m", "pip", "install", "--disable-pip-version-check"]
        if self.ros == "sourced":
            # pip keeps the system's packages where they will do. ROS was built against its NumPy.
            numpy = self.ask("-c", "import numpy; print(numpy.__version__)")
            wanted = requirements("local", "mcp", "routines", "web", "test")
            if find_spec("cv2"):  # apt's, which pip cannot see
                wanted = [line for line in wanted if not line.startswith("opencv")]
            self.step("Installing the dependencies", [*pip, f"numpy=={numpy}", *wanted])
            return
        if not (self.venv / "bin" / "uv").exists():
            self.step("Installing uv, a faster pip", [*pip, "uv"])
        uv = [str(self.venv / "bin" / "uv"), "pip", "install", "--python", str(self.python)]
        if index := self.ask("-m", "pip", "config", "get", "global.index-url"):
            os.environ.setdefault("UV_DEFAULT_INDEX", index)  # uv does not read pip's settings
        if index := os.environ.get("PIP_INDEX_URL", ""):
            os.environ["UV_DEFAULT_INDEX"] = index
        uv += {
            "locked": ["-r", "requirements/dev.txt"],
            "newest": [
                "--upgrade",
                *requirements(*ALL_EXTRAS),
            ],
            "oldest": ["--resolution=lowest-direct", "--only-binary=:all:", *requirements("test")],
        }[self.deps]
        what = "the dependencies"
        if self.uses_wheels:
            uv += ["--no-binary=empy", "-r", f"requirements/ros-{self.ros}.txt"]
            what += f" and ROS 2 {self.ros.title()}"
        self.step(f"Installing {what}", uv)
        interfaces.mend_wheels(self.venv)

    def build(self) -> None:
        interfaces.stage(self.home)
        options = ["-DAMENT_CMAKE_SYMLINK_INSTALL=ON"]
        if self.uses_wheels:
            options += ["-GNinja", f"-DCMAKE_PREFIX_PATH={self.venv}"]
        activated = ["bash", "-c", 'source "$0" && exec "$@"', str(self.home / "activate")]
        configure, compile_ = interfaces.commands(self.home, self.python, *options)
        self.step("Configuring the ROS package", activated + configure)
        self.step("Building the ROS messages", activated + compile_)

    def write_activate(self) -> None:
        # Only the package is put on the path: the checkout's `launch` would hide ROS's.
        source, install = self.home / "source", self.home / "install"
        source.mkdir(exist_ok=True)
        (source / "robonix_pilot").unlink(missing_ok=True)
        (source / "robonix_pilot").symlink_to(ROOT / "robonix_pilot")
        debian_site = "local/" + SITE.replace("site-", "dist-")  # where Humble installs
        wheels = [self.venv] if self.uses_wheels else []
        paths = {
            "PATH": [install / "bin", self.venv / "bin"],
            "PYTHONPATH": [source, install / SITE, install / debian_site],
            "AMENT_PREFIX_PATH": [install, *wheels],
            "LD_LIBRARY_PATH": [prefix / "lib" for prefix in (install, *wheels)],
        }
        lines = [f"export VIRTUAL_ENV={shlex.quote(str(self.venv))}"]
        for name, folders in paths.items():
            ours = shlex.quote(":".join(map(str, folders)))
            lines.append(f"export {name}={ours}${{{name}:+:${name}}}")
        (self.home / "activate.new").write_text("\n".join(lines) + "\n")
        (self.home / "activate.new").replace(self.home / "activate")

    def step(self, title: str, command: Sequence[str | Path]) -> None:
        """Run a command with its output in the log, and show that it is alive."""
        log, started = self.home / "setup.log", time.monotonic()
        print(f"{title} ...", end="", flush=True)
        with log.open("a") as output:
            process = subprocess.Popen(command, cwd=ROOT, stdout=output, stderr=output)
        while (status := _wait(process)) is None:
            if sys.stdout.isatty():
                steps = re.findall(r"^\[ *(\d+/\d+|\d+%)\]", log.read_text(errors="replace"), re.M)
                done = steps[-1] if steps else ""
                print(f"\r{title} ... {time.monotonic() - started:.0f} s {done}\033[K", end="")
                sys.stdout.flush()
        again = f"\r{title} ...\033[K" if sys.stdout.isatty() else ""
        print(f"{again} {'failed' if status else f'done in {time.monotonic() - started:.0f} s'}")
        if status:
            print(*log.read_text(errors="replace").splitlines()[-15:], sep="\n")
            raise SetupError(f"{title[0].lower()}{title[1:]} failed; the whole log is {log}")

    def ask(self, *arguments: str) -> str:
        answer = subprocess.run([self.python, *arguments], capture_output=True, text=True)
        return answer.stdout.strip()

    def unmark(self, step: str) -> None:
        for mark in self.home.glob(f"{step}-*"):
            mark.unlink()


def requirements(*extras: str) -> list[str]:
    """The ranges that setup.cfg claims, for the package and these extras."""
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    lists = [config["options"]["install_requires"]]
    lists += [config["options.extras_require"][extra] for extra in extras]
    return [line for text in lists for line in text.splitlines() if line]


def _wait(process: subprocess.Popen[bytes]) -> int | None:
    try:
        return process.wait(timeout=1)
    except subprocess.TimeoutExpired:
        return None


def main(home: str, ros: str, deps: str, packages: str, build: str) -> int:
    try:
        Path(home).mkdir(parents=True, exist_ok=True)
        Path(home, "COLCON_IGNORE").touch()
        with Path(home, "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print("Waiting for another ./run to finish setting up ...", flush=True)
                fcntl.flock(lock, fcntl.LOCK_EX)
            Environment(Path(home), ros, deps).set_up(packages, build)
    except (SetupError, OSError) as error:
        print(f"run: {error}")
        return 2
    except KeyboardInterrupt:
        print("\nrun: interrupted; the next call goes on from here")
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
