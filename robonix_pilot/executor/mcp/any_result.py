"""The type that the SDK is given for a tool's result. `reply` reads whatever came."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict


class AnyResult(BaseModel):
    model_config = ConfigDict(extra="allow")
