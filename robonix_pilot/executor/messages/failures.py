"""What the body of a result or response says about its own failure.

A reply can also hold the status of something else: a battery, a motor, an earlier job. That is
no failure of the call. So the further a status is from the reply's own result, the more plainly
its type must say that it is an outcome.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.text import shorten
from robonix_pilot.executor.messages.codes import Code, codes_of, constants_of, words_in
from robonix_pilot.executor.messages.fields import Field
from robonix_pilot.robonix.results import SUCCESS_FLAGS

MAX_CHARS = 4000

_WORDS = ("error_msg", "error_string", "error_message", "message", "status_message", "reason")
_OUTCOMES = {"result", "results", "outcome", "response", "reply", "error", "code", "codes"}
_OTHER_TIMES = {"last", "latest", "previous", "prev", "history", "current"}
_REPORTS = {"status", "state", "states", "info"}
# A navigator that has recovered and arrived can still carry the code of what it recovered from.
_STALE_CODES = ("nav2_msgs/NavigateToPose_Result", "nav2_msgs/NavigateThroughPoses_Result")


@dataclass(frozen=True)
class _Part:
    """The reply, or a message inside it."""

    message: Any
    reads: bool  # the call only reads, so a status may be the very thing that it asked for
    own: bool = True  # it is about this call: the reply itself, or what that calls its result
    is_outcome: bool = False  # its name or its type's name says so, as ExecutionResult does

    @property
    def kind(self) -> Field:
        return Field.of_message(type(self.message))

    def flags(self) -> list[bool]:
        names: tuple[str, ...] = SUCCESS_FLAGS if self.own else ()
        if self.own and self.kind.name.startswith("nav2_msgs/"):
            names += ("result",)
        values = [getattr(self.message, name, None) for name in names]
        return [value for value in values if isinstance(value, bool)]

    def codes(self) -> list[Code]:
        return [code for code in codes_of(self.kind.message) if self._counts(code)]

    def failed_codes(self) -> list[Code]:
        return [code for code in self.codes() if code.is_failure(code.value_in(self.message))]

    def parts(self) -> Iterator[_Part]:
        """Those that may tell how the call went."""
        if self.reads and words_in(self.kind.name)[-1] in _REPORTS:
            return
        decided = bool(self.flags() or self.codes())
        for name, field in self.kind.fields.items():
            inner = field.item or field
            if inner.kind != "object" or _OTHER_TIMES.intersection(words_in(name)):
                continue
            named, typed = words_in(name)[-1], words_in(inner.name)[-1]
            is_outcome = named in _OUTCOMES or typed in _OUTCOMES
            own = is_outcome or (self.own and named == "status" and not field.item)
            if not own and {named, typed} & (_REPORTS - {"status"}):
                continue
            if field.item and (self.reads or not _has_outcome(inner)):
                continue
            if not is_outcome and decided:
                continue  # a detail does not overrule what the reply says of itself
            value = getattr(self.message, name)
            for message in value if field.item else [value]:
                yield _Part(message, self.reads, own, is_outcome)

    def _counts(self, code: Code) -> bool:
        if _OTHER_TIMES.intersection(words_in(code.field)[:-1]):
            return False
        if not self.own:
            return code.names_success and not (self.reads or code.follows_work)
        last_words = {words_in(code.field)[-1], words_in(self.kind.name)[-1]}
        if self.reads and not self.is_outcome and last_words & _REPORTS:
            return code.names_success and not code.follows_work
        return True


def reports_failure(message: Any, *, reads: bool = False) -> bool:
    """Whether a reply that the server calls a success says otherwise in its fields."""
    return _has_failed(_Part(message, reads))


def explanation(message: Any, *, reads: bool = False) -> str:
    """The failure's code by name, and the server's own words. Empty if it gives neither."""
    return shorten(_explained(_Part(message, reads)), MAX_CHARS)


def says_more(message: Any) -> bool:
    """Whether a reply has any field but its flags, codes and words."""
    kind = Field.of_message(type(message))
    told = {*SUCCESS_FLAGS, *_WORDS, *(code.field for code in codes_of(kind.message))}
    for name, field in kind.fields.items():
        value = getattr(message, name)
        if field.kind == "object":
            more = says_more(value)
        elif field.item and field.item.kind == "object":
            more = any(map(says_more, value))
        else:
            more = name not in told
        if more:
            return True
    return False


def code_in_words(result: Any, code: int) -> str:
    """One of Nav2's. Its navigator passes on the codes of the actions under it."""
    siblings = []
    if result.__module__.startswith("nav2_msgs.action."):
        package = vars(sys.modules["nav2_msgs.action"])
        siblings = [kind.Result for kind in package.values() if hasattr(kind, "Result")]
    for kind in (result, *siblings):
        for name, value in constants_of(kind).items():
            if value == code:
                return f"{name.lower().replace('_', ' ')} (error code {code})"
    return f"error code {code}"


def _has_failed(part: _Part) -> bool:
    if False in part.flags() or (part.failed_codes() and part.kind.name not in _STALE_CODES):
        return True
    return any(map(_has_failed, part.parts()))


def _explained(part: _Part) -> str:
    words = [_named(code, part) for code in part.failed_codes()]
    texts = [getattr(part.message, name, "") for name in _WORDS]
    words += [text for text in texts if isinstance(text, str)]
    words += [_explained(inner) for inner in part.parts() if _has_failed(inner)]
    return ": ".join(filter(None, words))


def _named(code: Code, part: _Part) -> str:
    value = code.value_in(part.message)
    if part.kind.name.startswith("nav2_msgs/"):
        return code_in_words(type(part.message), value)
    number = f"{code.field.replace('_', ' ')} {value}"
    return f"{code.names[value]} ({number})" if value in code.names else number


def _has_outcome(kind: Field) -> bool:
    """Whether any item of a list of this type could fail. A path of poses is not gone through."""
    if codes_of(kind.message) or not kind.fields.keys().isdisjoint(SUCCESS_FLAGS):
        return True
    inner = [field.item or field for field in kind.fields.values()]
    return any(_has_outcome(field) for field in inner if field.kind == "object")
