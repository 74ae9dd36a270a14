"""What a test can put between the parts of a reply."""

import socket
import threading

from robonix_pilot.model.scripted.connection import pause


class Cut:
    """Drop the connection at this point."""

    def interrupt(self, client):
        return False


class Gate:
    """Holds every stream that reaches it until it is opened."""

    def __init__(self):
        self.reached = threading.Event()
        self._lock = threading.Lock()
        self._opened = False
        self._latches = []

    def open(self):
        with self._lock:
            self._opened = True
            while self._latches:
                self._latches.pop().close()

    def interrupt(self, client):
        """`signal` turns readable on opening, so that one wait also sees a client leave."""
        signal, latch = socket.socketpair()
        with signal, latch:
            with self._lock:
                if self._opened:
                    latch.close()
                else:
                    self._latches.append(latch)
            self.reached.set()
            pause(client, None, signal)
        return True
