"""A child process: its lines, and what it and its own children cost."""

from __future__ import annotations

import os
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_S = 180.0  # only a broken run waits this long


class Child:
    """Its standard error goes to a file, so that nothing here wakes up for a log line."""

    def __init__(self, command: Sequence[object], log: Path, env: Mapping[str, str]) -> None:
        self.log = log
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.spawned = time.monotonic()
        with log.open("w") as errors:
            self._popen = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                cwd=ROOT,
                env=env,
            )
        threading.Thread(target=self._read, daemon=True).start()

    def tell(self, line: str) -> None:
        print(line, file=self._popen.stdin, flush=True)

    def expect(self, word: str) -> list[str]:
        """The rest of its next line of output, which must start with this word."""
        try:
            line = self._lines.get(timeout=PATIENCE_S)
        except queue.Empty:
            line = ""
        if line.split()[:1] != [word]:
            raise self.failure(f"expected {word!r}, not {line!r}")
        return line.split()[1:]

    def wait_for_log(self, text: str) -> None:
        while text not in self.log.read_text(errors="replace"):
            if self._popen.poll() is not None or time.monotonic() > self.spawned + PATIENCE_S:
                raise self.failure(f"{text!r} was not logged")
            time.sleep(0.005)  # a file has no event to wait for

    def failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{self.log.stem}: {what}\n{self.log.read_text()[-2000:]}")

    def processes(self) -> list[psutil.Process]:
        process = psutil.Process(self._popen.pid)
        return [process, *process.children(recursive=True)]

    def cpu_s(self) -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in self.processes()))

    def megabytes(self, kind: str = "rss") -> list[float]:
        """For each process. `pss` divides a shared page among the processes that use it."""
        return [getattr(process.memory_full_info(), kind) / 1e6 for process in self.processes()]

    def close(self) -> None:
        self._popen.terminate()
        try:
            self._popen.wait(30)
        finally:
            self._popen.kill()
            if self._popen.stdin:
                self._popen.stdin.close()

    def _read(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put("")


def environment(*without: str) -> dict[str, str]:
    """Ours, less any setting or key of an agent. Bytecode is cached, as it is once installed."""
    dropped = ("ROBONIX_", "OPENAI_", "LANGCHAIN_", "LANGSMITH_", "OTEL_", *without)
    dropped += ("PYTHONDONTWRITEBYTECODE",)
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
