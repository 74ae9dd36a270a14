"""The status codes in a message, read by the constants of the message's own type."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from robonix_pilot.executor.messages.fields import Field

_CODE_FIELDS = {"code", "result", "outcome", "error", "err", "ret", "retval", "status"}
_MAIN_FIELDS = [
    *("status", "result", "outcome", "return_code", "result_code", "status_code"),
    *("state", "code", "error_code"),
]
_SUCCESS = {"SUCCESS", "SUCCESSFUL", "SUCCEEDED", "SUCCEED"}
_FINE = {"OK", "OKAY", "NO_ERROR", "NO_ERRORS", "ERROR_NONE", "DONE", "COMPLETED", "FINISHED"}
_UNDER_WAY = {
    *("ACCEPTED", "PENDING", "QUEUED", "STARTED"),
    *("ACTIVE", "RUNNING", "EXECUTING", "IN_PROGRESS"),
}
_WARNING = {"WARN", "WARNING"}
_FAILURE = {
    *("FAIL", "FAILED", "FAILURE", "ERROR", "ABORTED"),
    *("REJECTED", "DENIED", "INVALID", "TIMEOUT"),
}
_QUALIFIERS = {"NO", "NOT", "NON", "NEVER", "PARTIAL", "PARTIALLY", "ALREADY"}


@dataclass(frozen=True)
class Code:
    """An integer field that says how something went."""

    field: str
    names: dict[int, str]  # of the constants that belong to it
    good: frozenset[int]  # empty if the type names only failures
    harmless: frozenset[int]  # no success yet, and no failure
    names_success: bool  # it has a SUCCESS. An OK is as often the health of a thing.
    follows_work: bool  # it has a value such as RUNNING

    def value_in(self, message: Any) -> int:
        value = getattr(message, self.field)
        return ord(value) if isinstance(value, bytes | str) else int(value)

    def is_failure(self, value: int) -> bool:
        if self.good:
            return value not in self.good | self.harmless
        words = set(self.names.get(value, "").split("_"))
        return bool(words & _FAILURE) and not words & _QUALIFIERS


def words_in(name: str) -> list[str]:
    """Of a field's or a type's name, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


@cache
def codes_of(kind: Any) -> tuple[Code, ...]:
    fields = Field.of_message(kind).fields
    integers = [name for name, field in fields.items() if field.kind == "integer"]
    main = _main_field(kind, integers)
    codes = []
    for name in integers:
        code = _code(kind, name, is_main=name == main)
        is_code = _last_word(name) in _CODE_FIELDS or (name == main and code.names_success)
        if is_code and (code.good or any(map(code.is_failure, code.names))):
            codes.append(code)
    return tuple(codes)


def constants_of(kind: Any) -> dict[str, int]:
    """Those that are integers."""
    names = [name for name in dir(kind) if name.isupper() and not name.endswith("__DEFAULT")]
    values = {name: getattr(kind, name) for name in names}
    return {
        name: ord(value) if isinstance(value, bytes) else value
        for name, value in values.items()
        if type(value) in (int, bytes)
    }


def _main_field(kind: Any, integers: list[str]) -> str:
    """The one that constants with no field's name belong to."""
    if len(integers) == 1:  # as in MoveIt's error codes, where it is `val`
        return integers[0]
    constants = constants_of(kind)
    names_errors = constants.keys() & {"NONE", "NO_ERROR"} and constants.keys().isdisjoint(_SUCCESS)
    order = ["error_code", "error", *_MAIN_FIELDS] if names_errors else _MAIN_FIELDS
    likely = [name for name in order if name in integers]
    likely += [name for name in integers if _last_word(name) in _CODE_FIELDS]
    free = (name for name in likely if not _has_success(_named_after(name, constants)))
    return next(free, "")


def _code(kind: Any, field: str, *, is_main: bool) -> Code:
    constants = _constants_for(kind, field, is_main=is_main)
    shared = _shared_words(constants)

    def values(meanings: set[str]) -> set[int]:
        return {value for name, value in constants.items() if _meanings(name, shared) & meanings}

    successes = values(_SUCCESS)
    good = successes | values(_FINE)
    # Beside SUCCESS or in a status, NONE means that nothing has happened yet.
    if not good and _last_word(field) != "status":
        good = values({"NONE"}) if "error" in words_in(f"{kind.__name__} {field}") else set()
    if not good and field == "error_code":
        good = {0}
        if not is_main:  # the type's SUCCESS may be meant for this field too
            good |= {value for name, value in constants_of(kind).items() if name in _SUCCESS}
    names = {value: name for name, value in reversed(constants.items())}
    harmless = values(_UNDER_WAY | _WARNING)
    follows_work = bool(values(_UNDER_WAY - {"ACCEPTED"} | {"IDLE"}))
    return Code(field, names, frozenset(good), frozenset(harmless), bool(successes), follows_work)


def _constants_for(kind: Any, field: str, *, is_main: bool) -> dict[str, int]:
    """ROS ties no constant to a field. By custom, STATUS_OK belongs to `status`."""
    constants = constants_of(kind)
    own = _named_after(field, constants)
    if _has_success(own) or not is_main:
        return own
    # SUCCESS and ERROR_BUSY go together, also beside a text named `error`.
    others = [name for name in Field.of_message(kind).fields if _last_word(name) != "error"]
    theirs = {key for name in others for key in _named_after(name, constants)}
    return {key: value for key, value in constants.items() if key in own or key not in theirs}


def _named_after(field: str, constants: dict[str, int]) -> dict[str, int]:
    words = [field, _last_word(field), field.removesuffix("_code")]
    starts = tuple(f"{word.upper()}_" for word in words)
    return {name: value for name, value in constants.items() if name.startswith(starts)}


def _has_success(constants: dict[str, int]) -> bool:
    shared = _shared_words(constants)
    return any(_meanings(name, shared) & (_SUCCESS | _FINE) for name in constants)


def _meanings(constant: str, shared: int) -> set[str]:
    """The name with and without a prefix: one word, or the words that all constants start with."""
    words = constant.split("_")
    if _QUALIFIERS.intersection(words[:-1]):
        return {"_".join(words[-2:])}  # NO_ERROR is one of the meanings, and NOT_OK is none
    starts = {shared} if shared else {0, 1}
    found = {constant, *("_".join(words[start:]) for start in starts)}
    # As in SUCCESS_WITH_WARNINGS.
    return found | ({words[shared]} & _SUCCESS)


def _shared_words(constants: dict[str, int]) -> int:
    prefixes = zip(*(name.split("_")[:-1] for name in constants), strict=False)
    count = 0
    for words in prefixes:
        if len(set(words)) > 1 or len(constants) < 2:
            break
        count += 1
    return count


def _last_word(name: str) -> str:
    return name.rpartition("_")[2]
