"""Reads one request from its input, hands it to Apprise, and writes one line: the outcome.

In a process of its own, neither an endpoint that hangs nor Apprise's log can reach the pilot.
"""

from __future__ import annotations

import json
import logging
import signal
import sys
from typing import Any

LOAD_S = 120  # a busy computer must not make a URL look bad
DEADLINE_S = 20  # for the service
SENT = "sent"


def main() -> None:
    signal.alarm(LOAD_S)  # which ends it, whatever it waits for
    logging.disable(logging.CRITICAL)
    answers, sys.stdout = sys.stdout, sys.stderr
    request = json.loads(sys.stdin.buffer.readline())
    print(json.dumps([_outcome(url, request) for url in request["urls"]]), file=answers, flush=True)


def _outcome(url: str, request: dict[str, Any]) -> str:
    """Never Apprise's own words, which may quote the URL. With no body, it only reads the URL."""
    import apprise

    asset = apprise.AppriseAsset(interpret_emojis=False, interpret_escapes=False)
    if (service := apprise.Apprise.instantiate(url, asset=asset)) is None:
        return "Apprise does not understand it"
    if not service.enabled:
        return "Apprise needs another package for it: see `apprise --details`"
    if "body" not in request:
        return SENT
    sender = apprise.Apprise(service, asset=asset)
    kind = apprise.NotifyType.FAILURE if request["urgent"] else apprise.NotifyType.WARNING
    signal.alarm(DEADLINE_S)
    sent = sender.notify(request["body"], request["title"], kind, apprise.NotifyFormat.TEXT)
    return SENT if sent else "the service cannot be reached, or has refused the message"


if __name__ == "__main__":
    main()
