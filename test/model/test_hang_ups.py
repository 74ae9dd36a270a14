"""A scripted server that closes a kept connection just as the next request uses it.

llama.cpp's server does so after every stream, and any server does when its idle time ends.
"""

import itertools
import select

import pytest

from robonix_pilot.core.chat import Fault
from robonix_pilot.core.status import Level
from robonix_pilot.model.scripted import connection, server
from support.model import PROTOCOLS, connected, error_of, reply_of
from support.wire import until

pytestmark = pytest.mark.usefixtures("either_sender")


@pytest.fixture(params=["closed", "reset"])
def hang_up_after(request, monkeypatch):
    """Serve so many requests on each connection. Gives the list of those that were dropped."""

    def arrange(served):
        dropped = []

        def read_requests(client):
            requests = connection.read_requests(client)
            yield from itertools.islice(requests, served)
            if request.param == "closed":
                next(requests, None)
            else:  # a socket that is closed with bytes unread sends a reset
                select.select([client], [], [])
            dropped.append(client)
            requests.close()

        monkeypatch.setattr(server, "read_requests", read_requests)
        return dropped

    return arrange


@PROTOCOLS
async def test_the_request_goes_again_on_a_new_connection(hang_up_after, protocol):
    dropped = hang_up_after(1)
    async with connected("one", "two", "three", protocol=protocol) as (client, scripted):
        for text in ("one", "two", "three"):
            assert (await reply_of(client)).message.text == text
            assert client.health()[0].level is Level.OK
            await until(lambda: client.idle)
        assert len(dropped) == 2 and len(scripted.requests) == 3


@PROTOCOLS
async def test_a_server_that_always_hangs_up_is_asked_only_twice(hang_up_after, protocol):
    dropped = hang_up_after(0)
    async with connected("never", protocol=protocol) as (client, _):
        error = await error_of(client)
        assert error.fault is Fault.TRANSIENT and "cannot reach" in str(error)
        assert len(dropped) == 2
