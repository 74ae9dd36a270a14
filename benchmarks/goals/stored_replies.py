"""Stands between a pilot and its model, and answers a request that it has had from a folder."""

import contextlib
import hashlib
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@contextlib.contextmanager
def storing(url, folder):
    """Gives the pilot's URL, and a list of the chat requests. With no folder it stores nothing."""
    asked = []
    server_url = url.removesuffix("/v1")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            stored = Path(folder or "", hashlib.sha256(self.path.encode() + body).hexdigest())
            if self.path.endswith("/completions"):
                asked.append(body)
            if folder and stored.exists():
                answer = stored.read_bytes()
            else:
                kind = {"Content-Type": "application/json"}
                request = urllib.request.Request(server_url + self.path, body or None, kind)
                with urllib.request.urlopen(request, timeout=600) as reply:
                    answer = reply.read()
                if folder:
                    stored.write_bytes(answer)
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", asked
        server.shutdown()
