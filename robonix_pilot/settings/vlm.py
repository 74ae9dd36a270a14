"""Settings of the model server: the group `vlm`."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.settings.declaration import setting

_PROTOCOLS = ("chat", "responses", "anthropic")


@dataclass(frozen=True)
class VlmSettings:
    upstream: str = setting(
        "", "Base URL of the model server, such as http://127.0.0.1:8000/v1.", live=True
    )
    api_key: str = setting("", "The server's API key, if it wants one.", secret=True)
    model: str = setting("", "The model's name at that server.", live=True)
    protocol: str = setting(
        "chat",
        "The server's API: Chat Completions, OpenAI's Responses, or Anthropic's Messages.",
        choices=_PROTOCOLS,
    )
    api_format: str = setting(
        "openai",
        "Robonix passes this. It changes nothing: see `vlm.protocol`.",
        choices=("openai",),
        flags=("--vlm-format",),
        variables=("ROBONIX_VLM_FORMAT",),
    )
    mode: str = setting(
        "tools",
        "`tools` uses native tool calls; `plan` is for small models that cannot make them.",
        choices=("tools", "plan"),
    )
    min_confidence: float = setting(
        0.5,
        "In plan mode, the pilot asks before it carries out a plan that is less likely than this.",
        minimum=0,
        maximum=1,
    )
    images: str = setting(
        "attach",
        "`attach` sends a fresh frame with each request; `ask` gives the planner a `look` tool.",
        choices=("attach", "ask", "off"),
    )
    context_window_tokens: int = setting(0, "The context window; 0 asks the server.", minimum=0)
    first_token_timeout_s: float = setting(
        120.0, "The longest wait for a reply to begin.", minimum=0.01
    )
    idle_timeout_s: float = setting(
        30.0,
        "The longest pause within a reply.",
        minimum=0.01,
        variables=("ROBONIX_VLM_IDLE_TIMEOUT_S", "ROBONIX_PILOT_VLM_IDLE_TIMEOUT_SECS"),
    )
    total_timeout_s: float = setting(600.0, "The longest time for one reply.", minimum=0.01)
    max_reply_chars: int = setting(
        200_000, "A longer reply, thinking and arguments included, is cut off.", minimum=100
    )
    max_tools: int = setting(128, "Tools that the server accepts; 0 is no limit.", minimum=0)
    options: str = setting(
        "", 'Further request fields for `vlm.model`, as a JSON object such as {"temperature": 0}.'
    )
    strict_roles: bool = setting(
        False, "Put an assistant message between tool results and a user message (Mistral)."
    )
    starts_thinking: bool = setting(
        False, "The template opens `<think>` itself: hold text back until `</think>`."
    )
    look_model: str = setting("", "The model that answers `look`; empty is `vlm.model`.")
    look_upstream: str = setting("", "Its server; empty is `vlm.upstream`.")
    look_protocol: str = setting("", "Its API; empty is `vlm.protocol`.", choices=("", *_PROTOCOLS))
    look_api_key: str = setting("", "The key of `vlm.look_upstream`.", secret=True)
    look_options: str = setting("", "Its own request fields, in the form of `vlm.options`.")
    fallback_model: str = setting("", "The model to use when the first fails; empty is the same.")
    fallback_upstream: str = setting("", "Its server; empty is `vlm.upstream`.")
    fallback_protocol: str = setting(
        "", "Its API; empty is `vlm.protocol`.", choices=("", *_PROTOCOLS)
    )
    fallback_api_key: str = setting("", "The key of `vlm.fallback_upstream`.", secret=True)
    fallback_options: str = setting("", "Its own request fields, in the form of `vlm.options`.")
