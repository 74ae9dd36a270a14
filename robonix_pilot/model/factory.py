"""Build the planner, look and fallback models from the settings."""

from __future__ import annotations

import asyncio
import dataclasses
from collections import deque
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any

from robonix_pilot.core.chat import Request, StreamItem, Usage
from robonix_pilot.core.status import Health, Level
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.vlm import VlmSettings


class Role:
    """A model whose server can be changed. A reply under way ends on the old one."""

    def __init__(self, client: ChatClient) -> None:
        self.client = client
        self._retired: deque[ChatClient] = deque()

    def switch(self, client: ChatClient) -> None:
        if client.endpoint != self.client.endpoint:
            self._retired.append(self.client)
            self.client = client

    async def complete(self, body: Mapping[str, Any]) -> tuple[dict[str, Any], Usage]:
        await self._close_retired()
        return await self.client.complete(body)

    async def stream(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        await self._close_retired()
        async with aclosing(self.client.stream(request)) as items:
            async for item in items:
                yield item

    async def context_window(self) -> int:
        return await self.client.context_window()

    async def close(self) -> None:
        for client in (*self._retired, self.client):
            await client.close()

    async def _close_retired(self) -> None:
        while self._retired and self._retired[0].idle:
            await self._retired.popleft().close()


class Models:
    """Construction raises ConfigError, touches no network, and needs no loop."""

    def __init__(self, settings: VlmSettings) -> None:
        self._first = settings
        self._roles = {role: Role(client) for role, client in self._clients(settings).items()}
        self.planner = self._roles["planner"]
        self.look = self._roles.get("look", self.planner)
        self.fallback = self._roles.get("fallback")

    @property
    def planning(self) -> list[Role]:
        """The planner's model, and then its fallback."""
        return [role for role in (self.planner, self.fallback) if role]

    def warm(self) -> asyncio.Task[None]:
        """Start to load the client and to ask the servers, so that the first task need not."""
        for role in self._roles.values():
            role.client.condition.ask()
        return self.planner.client.condition.ask()

    def reconfigure(self, settings: VlmSettings) -> None:
        """Take over `model` and `upstream`. Any thread may call it."""
        changed = dataclasses.replace(self._first, model=settings.model, upstream=settings.upstream)
        for role, client in self._clients(changed).items():
            self._roles[role].switch(client)

    def health(self) -> Sequence[Health]:
        return [
            # A fallback that is down stops no task by itself.
            dataclasses.replace(row, level=min(row.level, Level.WARN))
            if role is self.fallback
            else row
            for role in self._roles.values()
            for row in role.client.health()
        ]

    async def close(self) -> None:
        for role in self._roles.values():
            await role.close()

    def _clients(self, vlm: VlmSettings) -> dict[str, ChatClient]:
        clients = {"planner": ChatClient(self._endpoint(vlm, "", "", "", ""), vlm)}
        for role, options, *where in (
            ("look", vlm.look_options, vlm.look_upstream, vlm.look_model, vlm.look_api_key),
            (
                *("fallback", vlm.fallback_options),
                *(vlm.fallback_upstream, vlm.fallback_model, vlm.fallback_api_key),
            ),
        ):
            if options or any(where[:2]):
                # The window and the options that the user set describe the planner's model only.
                own = dataclasses.replace(vlm, context_window_tokens=0, options=options)
                endpoint = self._endpoint(vlm, f"{role}_", *where)
                clients[role] = ChatClient(endpoint, own, f"{role} model")
        return clients

    def _endpoint(self, vlm: VlmSettings, role: str, url: str, model: str, key: str) -> Endpoint:
        endpoint = Endpoint((url or vlm.upstream).strip(), model or vlm.model, prefix=f"vlm.{role}")
        # A key goes only to the server that it was given for. Otherwise anyone who can set a ROS
        # parameter could have it sent to them.
        first = Endpoint(self._first.upstream.strip(), self._first.model)
        if endpoint.origin == first.origin:
            key = key or self._first.api_key
        elif not url:
            key = ""
        protocol = getattr(vlm, f"{role}protocol") or vlm.protocol
        if vlm.mode == "plan" and protocol != "chat" and role != "look_":
            raise ConfigError(f"vlm.mode plan needs vlm.{role}protocol chat, which has grammars")
        return dataclasses.replace(endpoint, api_key=key.strip(), protocol=protocol)
