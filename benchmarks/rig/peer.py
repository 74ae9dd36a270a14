"""Another agent loop, installed into an environment of its own and run as a process."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.rig.child import ROOT, Child, environment

PEERS = {
    "rai-core": "with_rai_core",
    "LangGraph": "with_langgraph",
    "openai-agents": "with_openai_agents",
    "pydantic-ai": "with_pydantic_ai",
}
_OURS = ("PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV")


class Peer:
    def __init__(self, name: str, home: Path, folder: Path, url: str, count: int) -> None:
        self.name = name
        command = [install(name, home), "-m", f"benchmarks.peers.{PEERS[name]}", url, count]
        self.child = Child(command, folder / f"{name}.log", environment(*_OURS))

    def wait_until_ready(self) -> None:
        self.child.expect("ready")

    def run(self, text: str) -> None:
        """Carry out a task in a new conversation."""
        self.child.tell(text)
        self.child.expect("done")

    def close(self) -> None:
        self.child.close()


def install(name: str, home: Path) -> Path:
    """The peer's interpreter. Its packages are installed when their pins have changed."""
    pins = ROOT / "benchmarks" / "peers" / f"{PEERS[name]}.txt"
    folder = home / name
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"Installing {name} into {folder}", file=sys.stderr)
        for arguments in (
            ["venv", "--clear", "--python", sys.executable, folder],
            ["pip", "install", "--python", python, "--requirement", pins],
        ):
            subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)
        shutil.copy(pins, installed)
    return python
