"""The console's routes: its files, a socket with the pilots' state, and the Control API as JSON."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from aiohttp import WSMsgType, web
from google.protobuf.json_format import ParseError

from robonix_pilot.client.connection import PilotError, PilotUnreachableError
from robonix_pilot.control.messages import CONTROL
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.web import labels
from robonix_pilot.ui.web.guard import Guard, add_headers
from robonix_pilot.ui.web.link import ControlLink
from robonix_pilot.ui.web.visitors import UncheckedTokenError, Visitor, Visitors, WrongTokenError

STATIC = Path(__file__).with_name("static")
HEARTBEAT_S = 0.4
MAX_REQUEST_BYTES = 4_000_000
TOKEN_WAIT_S = 10.0
GATHER_S = 0.05  # the changes of many pilots go out together
CHECK_AGAIN_S = 3.0
WRONG_TOKEN, UNCHECKED_TOKEN = 4401, 4503  # the codes with which the socket is closed
_WITHDRAW = "WithdrawStops"  # the console's own
_METHODS = CONTROL.methods.keys() - {"WatchEvents", "Stop"} | {_WITHDRAW}


class Console:
    """While no browser is open, it sends the pilots nothing but the stops that are still open."""

    def __init__(self, targets: Sequence[PilotAddress], guard: Guard) -> None:
        self._guard = guard
        self._browsers: set[asyncio.Event] = set()
        links = [ControlLink(target, self._wake) for target in targets]
        self._links = {link.key: link for link in links}
        self._following: list[asyncio.Task[None]] = []
        self._visitors = Visitors(guard, self._links.values())
        files = (path for path in STATIC.rglob("*") if path.is_file())
        self._files = {path.relative_to(STATIC).as_posix(): path for path in files}
        self._files[""] = STATIC / "index.html"

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard.check], client_max_size=MAX_REQUEST_BYTES)
        app.router.add_get("/live", self._live)
        app.router.add_post("/api/Stop", self._stop)
        app.router.add_post("/api/{pilot}/{method}", self._call)
        app.router.add_get("/labels.js", self._labels)
        app.router.add_get("/{name:.*}", self._file)
        app.on_response_prepare.append(add_headers)
        app.on_cleanup.append(self._close)
        return app

    async def _labels(self, _request: web.Request) -> web.Response:
        return web.Response(text=labels.script(), content_type="text/javascript")

    async def _file(self, request: web.Request) -> web.StreamResponse:
        if request.match_info["name"] not in self._files:
            raise web.HTTPNotFound
        return web.FileResponse(self._files[request.match_info["name"]])

    async def _stop(self, request: web.Request) -> web.Response:
        """Takes a StopRequest for each pilot's key, and answers at once with their phases.

        A browser has few connections, so it can neither wait on them, nor use one for each pilot.
        """
        token = (await self._visitor_of(request)).token
        try:
            stops = dict(await request.json())
            phases = {
                key: self._links[key].stop(json.dumps(stop), token)
                for key, stop in stops.items()
                if key in self._links
            }
        except (ParseError, RecursionError, TypeError, ValueError) as error:
            raise web.HTTPBadRequest(text=f"{error!s:.500}") from None
        return web.json_response(phases)

    async def _call(self, request: web.Request) -> web.Response:
        token = (await self._visitor_of(request)).token
        link, method = self._links.get(request.match_info["pilot"]), request.match_info["method"]
        if link is None:
            raise web.HTTPNotFound(text="this console does not serve that pilot")
        if method not in _METHODS:
            raise web.HTTPNotFound
        if method == _WITHDRAW:
            link.withdraw_stops(token)
            return web.json_response({})
        try:
            body = (await request.read()).decode()
            return web.json_response(await link.ask(method, body, token))
        except PilotUnreachableError as error:
            raise web.HTTPBadGateway(text=str(error)) from None
        except (PilotError, ParseError, UnicodeError) as error:
            raise web.HTTPBadRequest(text=f"{error!s:.500}") from None

    async def _visitor_of(self, request: web.Request) -> Visitor:
        try:
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            return await self._visitors.admit(token)
        except WrongTokenError:
            raise web.HTTPUnauthorized(text="The token is wrong.") from None
        except UncheckedTokenError:
            raise web.HTTPBadGateway(text="no pilot answers, so the token is unchecked") from None

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        """The browser sends its token, and then the key of each pilot that it chooses.

        It gets all pilots, and later those that changed.
        """
        socket = web.WebSocketResponse(max_msg_size=4096, heartbeat=10, compress=False)
        await socket.prepare(request)
        try:
            first = await socket.receive(TOKEN_WAIT_S)
            if first.type is not WSMsgType.TEXT:
                raise WrongTokenError
            await self._serve_page(socket, await self._visitors.admit(first.data))
        except WrongTokenError:
            await socket.close(code=WRONG_TOKEN)
        except (UncheckedTokenError, asyncio.TimeoutError):
            await socket.close(code=UNCHECKED_TOKEN)
        return socket

    async def _serve_page(self, socket: web.WebSocketResponse, visitor: Visitor) -> None:
        sending = asyncio.create_task(self._send_changes(socket, visitor))
        checking = asyncio.create_task(self._keep_checking(socket, visitor))
        chosen: ControlLink | None = None
        try:
            async for message in socket:
                if chosen:
                    chosen.count_page(-1)
                if chosen := self._links.get(str(message.data)):
                    chosen.count_page(1)
        finally:
            if chosen:
                chosen.count_page(-1)
            sending.cancel()
            checking.cancel()

    async def _keep_checking(self, socket: web.WebSocketResponse, visitor: Visitor) -> None:
        while visitor.token:
            await self._visitors.check_again(visitor)
            if not self._visitors.is_known(visitor):
                await asyncio.shield(socket.close(code=WRONG_TOKEN))
                return
            await asyncio.sleep(CHECK_AGAIN_S)

    async def _send_changes(self, socket: web.WebSocketResponse, visitor: Visitor) -> None:
        changed, sent = asyncio.Event(), dict[ControlLink, str]()
        self._browsers.add(changed)
        links = self._links.values()
        self._following = self._following or [asyncio.create_task(one.follow()) for one in links]
        try:
            while True:
                changed.clear()
                latest = {one: one.shown_to(visitor.token) for one in links}
                pilots = ",".join(now for one, now in latest.items() if now != sent.get(one))
                sent = latest
                await socket.send_str(f'{{"now": {time.time()}, "pilots": [{pilots}]}}')
                await asyncio.sleep(GATHER_S)
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(changed.wait(), HEARTBEAT_S - GATHER_S)
        except ConnectionError:
            pass
        finally:
            self._browsers.remove(changed)
            while self._following and not self._browsers:
                self._following.pop().cancel()

    def _wake(self) -> None:
        for changed in self._browsers:
            changed.set()

    async def _close(self, _app: web.Application) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))
