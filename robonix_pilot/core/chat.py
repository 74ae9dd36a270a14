"""What the pilot asks of a model, and what comes back."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from robonix_pilot.core.capability import Example, JsonObject
from robonix_pilot.core.messages import AssistantMessage, Message, ToolCall


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: JsonObject
    examples: tuple[Example, ...] = ()
    read_only: bool = False
    builtin: bool = False  # the pilot's own, such as ask_user
    is_instruction: bool = False  # a routine that gives the planner a task, and does none itself
    contract_id: str = ""
    routine: bool = False
    drives: bool = False  # it takes the base somewhere


class Purpose(enum.Enum):
    PLAN = "plan"
    LOOK = "look"  # one question about pictures; no tools
    SUMMARISE = "summarise"  # compaction; no tools
    CLASSIFY = "classify"  # whether an instruction is a command; no tools
    VERIFY = "verify"  # whether a task was achieved; no tools


@dataclass(frozen=True)
class Request:
    """Messages and the tools tuple stay the same objects between rounds, so they can be cached."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    purpose: Purpose = Purpose.PLAN


@dataclass(frozen=True)
class TextDelta:
    text: str  # visible text only, never reasoning


@dataclass(frozen=True)
class CallClosed:
    """The next call's name and arguments are whole. The final reply repeats them unchanged."""

    call: ToolCall


@dataclass(frozen=True)
class Delay:
    """The reply will take much longer than usual."""

    cause: str  # for the operator


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0  # all zero where the server does not say
    completion_tokens: int = 0
    cached_tokens: int = 0  # the part of the prompt that was read from the server's cache
    cache_write_tokens: int = 0  # the part that was written to it, where that costs more
    cost_usd: float | None = None  # None where the price is unknown

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: Usage) -> Usage:
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            sum(costs) if costs else None,
        )


@dataclass(frozen=True)
class Reply:
    """A reply that is complete and not empty: the last item of a stream."""

    message: AssistantMessage
    usage: Usage = Usage()


StreamItem = TextDelta | CallClosed | Delay | Reply


class Fault(enum.Enum):
    TRANSIENT = "transient"  # the same request may work: a lost link, a 503
    EMPTY = "empty"  # neither words nor calls: the model must be asked to go on
    REFUSED = "refused"  # a content filter, which would refuse each prompt that has these words
    STALE_REASONING = "stale_reasoning"  # the server no longer takes its earlier reasoning
    TRUNCATED = "truncated"  # cut by a token or size limit: the model must say less
    OVERFLOW = "overflow"  # the prompt does not fit
    PERMANENT = "permanent"


class ModelError(Exception):
    """The message is one line for an operator, and holds no secret."""

    usage = Usage()  # a reply that was cut or refused is still paid for

    def __init__(self, message: str, fault: Fault, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after_s = retry_after_s
