"""The scripted server, with a record of what it saw, an API key, speech and all three protocols."""

import json
import threading
import time
from collections import deque

from robonix_pilot.model.scripted import Fail, Raw, ScriptedServer, chunks
from robonix_pilot.model.scripted.server import json_reply
from support.scripted import anthropic, responses

OTHER_PROTOCOLS = {"/v1/messages": anthropic, "/v1/responses": responses}


class RecordingServer(ScriptedServer):
    def __init__(self, script=(), *, api_key="", transcripts=(), **options):
        self.requests = []
        self.uploads = []
        self.refusals = []
        self.disconnects = []  # time.monotonic() of each hang-up in mid-reply
        self._api_key = api_key
        self._transcripts = deque(transcripts)
        self._changed = threading.Condition()
        super().__init__(script, **options)

    def add(self, *replies):
        """Queue replies. They are used before a script that is a function."""
        self._replies.extend(replies)

    def wait_for_requests(self, count, timeout=10.0):
        self._wait_for(self.requests, count, timeout)
        return self.requests

    def wait_for_disconnects(self, count, timeout=10.0):
        self._wait_for(self.disconnects, count, timeout)

    def _wait_for(self, record, count, timeout):
        with self._changed:
            if not self._changed.wait_for(lambda: len(record) >= count, timeout):
                raise TimeoutError(f"the scripted server saw {len(record)} of {count}")

    def _note(self, record, entry):
        with self._changed:
            record.append(entry)
            self._changed.notify_all()

    def _send(self, client, reply):
        try:
            return super()._send(client, reply)
        except OSError:
            self._note(self.disconnects, time.monotonic())
            raise

    def _route(self, request):
        header, key = "authorization", f"Bearer {self._api_key}"
        if "anthropic-version" in request.headers:
            header, key = "x-api-key", self._api_key
        if self._api_key and request.headers.get(header) != key:
            return Fail(401, "Incorrect API key provided.", "invalid_api_key")
        if request.method == "POST" and (protocol := OTHER_PROTOCOLS.get(request.path)):
            return self._chat(
                request,
                protocol.as_chat,
                lambda say, received: _typed_events(say, received, protocol.Events()),
            )
        if request.path == "/v1/audio/transcriptions" and self._transcripts:
            self._note(self.uploads, request.body)
            transcript = self._transcripts.popleft()
            return json_reply({"text": transcript}) if isinstance(transcript, str) else transcript
        return super()._route(request)

    def _refuse(self, reason):
        self._note(self.refusals, reason)
        return super()._refuse(reason)

    def _next(self, received):
        self._note(self.requests, received)
        return super()._next(received)


def _typed_events(say, request, events):
    """A reply in a protocol whose events have types. `events` is that protocol's `Events`."""

    def written(found):
        return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in found).encode()

    start = written(events.start())
    deltas = [written(events.delta(d)) if isinstance(d, dict) else d for d in chunks.deltas(say)]
    end = written(events.end(*chunks.ending(say, request), len(deltas)))
    return Raw(say.first_token_s, start, *deltas, end)
