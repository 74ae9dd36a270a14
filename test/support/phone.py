"""An HTTP server on loopback that takes what Apprise sends to a `json://` URL."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.process import PATIENCE_S

SECRET = "s3cr3t-t0ken"


class Phone:
    """It answers with each of `statuses` in turn, and then with 200. None leaves one unanswered."""

    def __init__(self, *statuses):
        self._messages = messages = queue.Queue()
        self._closed = closed = threading.Event()
        left = list(statuses)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status = left.pop(0) if left else 200
                messages.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                if status is None:
                    closed.wait()
                    return
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/{SECRET}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def next(self):
        """Blocks. A message has a `title` and a `message`."""
        return self._messages.get(timeout=PATIENCE_S)
