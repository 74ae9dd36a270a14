"""Stands between a pilot and its model, and answers a request that it has had from a folder."""

import contextlib
import hashlib
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@contextlib.contextmanager
def storing(url, folder):
    """The URL to give the pilot. With no folder it is the model's own."""
    if not folder:
        yield url
        return
    server_url = url.removesuffix("/v1")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            stored = Path(folder, hashlib.sha256(self.path.encode() + body).hexdigest())
            kind = {"Content-Type": "application/json"}
            if not stored.exists():
                request = urllib.request.Request(server_url + self.path, body or None, kind)
                with urllib.request.urlopen(request, timeout=600) as reply:
                    stored.write_bytes(reply.read())
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(stored.read_bytes())

        do_GET = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
