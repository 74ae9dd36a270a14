"""A TCP link on loopback that a test can cut or hang, from code with no event loop."""

import contextlib
import socket
import threading


class LossyLink:
    def __init__(self, target):
        host, port = target.split(":")
        self._target = host, int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._connections = []  # each with its two sockets, and an event that is set while it flows
        self._refusing = False
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cut()
        _shut(self._listener)
        self._listener.close()

    def cut(self):
        """Each connection is closed, and so is each new one."""
        with self._lock:
            self._refusing = True
            while self._connections:
                *ends, flowing = self._connections.pop()
                flowing.set()
                for end in ends:
                    _shut(end)

    def hang(self):
        """The connections of now hold back what they get. New ones work."""
        for *_, flowing in self._connections:
            flowing.clear()

    def mend(self):
        """What was held back arrives."""
        self._refusing = False
        for *_, flowing in self._connections:
            flowing.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[near], daemon=True).start()

    def _serve(self, near):
        with contextlib.suppress(OSError), near, socket.create_connection(self._target) as far:
            flowing = threading.Event()
            flowing.set()
            with self._lock:
                if self._refusing:
                    return
                self._connections.append((near, far, flowing))
            back = threading.Thread(target=_pump, args=[far, near, flowing], daemon=True)
            back.start()
            _pump(near, far, flowing)
            back.join()


def _pump(source, sink, flowing):
    with contextlib.suppress(OSError):
        while (data := source.recv(65536)) and flowing.wait():
            sink.sendall(data)
    _shut(sink)


def _shut(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
