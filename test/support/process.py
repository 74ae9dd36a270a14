"""A real `robonix-pilot` process, whose output a test can wait for."""

import os
import re
import signal
import subprocess
import sys
import threading

import psutil

PATIENCE_S = 60  # only a failing test waits this long


def connections():
    """This process's own sockets. apt's psutil has the method under its older name."""
    me = psutil.Process()
    return (getattr(me, "net_connections", None) or me.connections)()


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Process:
    """In a process group of its own, as a terminal or Robonix would start it."""

    def __init__(self, *arguments, env=None):
        self.lines = []
        self._changed = threading.Condition()
        self._ended = False
        self.popen = subprocess.Popen(
            [sys.executable, "-m", "robonix_pilot", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env={**os.environ, **(env or {})},
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def log(self):
        return "\n".join(self.lines)

    def wait_for_log(self, pattern, since=0):
        def found():
            return re.search(pattern, "\n".join(self.lines[since:]))

        with self._changed:
            self._changed.wait_for(lambda: found() or self._ended, PATIENCE_S)
            match = found()
        assert match, f"no {pattern!r} in:\n{self.log}"
        return match

    def signal_group(self, number):
        os.killpg(self.popen.pid, number)

    def executor(self):
        (found,) = (
            child
            for child in psutil.Process(self.popen.pid).children()
            if "robonix_pilot.executor" in child.cmdline()
        )
        return found

    def wait(self):
        """The exit status, once its children, which share its output, are gone too."""
        status = self.popen.wait(PATIENCE_S)
        self._reader.join(PATIENCE_S)
        assert self._ended, f"a child outlived it:\n{self.log}"
        return status

    def close(self):
        self.popen.stdin.close()
        self.popen.send_signal(signal.SIGTERM)
        try:
            return self.wait()
        finally:
            self.popen.kill()

    def _read(self):
        with self.popen.stdout as output:
            for line in output:
                with self._changed:
                    self.lines.append(line.rstrip("\n"))
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()
