"""What the model has written, and how sure it was of each token."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.chat import Fault, ModelError

Span = tuple[int, int]  # of characters


@dataclass(frozen=True)
class Answer:
    text: str
    tokens: Sequence[tuple[int, int, float]]  # where each begins and ends in bytes, and its logprob
    rivals: Sequence[Mapping[str, float]] = ()  # for each, the likeliest tokens and how likely

    @classmethod
    def of(cls, choice: Mapping[str, Any]) -> Answer:
        """Raises ModelError."""
        try:
            written = (choice.get("logprobs") or {}).get("content") or ()
            tokens, at = [], 0
            for token in written:
                size = len(token.get("bytes") or token["token"].encode())
                tokens.append((at, at + max(size, 1), float(token["logprob"])))
                at += size
            rivals = [
                {one["token"]: math.exp(one["logprob"]) for one in token.get("top_logprobs") or ()}
                for token in written
            ]
            # A plan that the limit has cut must not pass for a shorter one.
            cut = choice.get("finish_reason") == "length"
            return cls("" if cut else str(choice["message"]["content"] or ""), tokens, rivals)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise ModelError("the server's answer has no message", Fault.TRANSIENT) from None

    @property
    def openings(self) -> Mapping[str, float]:
        return self.rivals_at(0)

    def rivals_at(self, index: int) -> Mapping[str, float]:
        """Of the token that has this character."""
        at = len(self.text[:index].encode())
        found = (
            one for one, (_, end, _) in zip(self.rivals, self.tokens, strict=False) if end > at
        )
        return next(found, {})

    def probability(self, without: Sequence[Span] = ()) -> float:
        """`without` are runs of characters whose tokens do not count."""
        return math.exp(sum(self._logprobs(without, inside=False)))

    def probability_of(self, spans: Sequence[Span]) -> float:
        return math.exp(sum(self._logprobs(spans, inside=True)))

    def weakest_choice(self, without: Sequence[Span] = ()) -> float:
        """The probability of its least likely token, which does not fall as a list grows."""
        return math.exp(min(self._logprobs(without, inside=False), default=0.0))

    def after_first_token(self, span: Span) -> Span:
        at = len(self.text[: span[0]].encode())
        end = next((end for _, end, _ in self.tokens if end > at), at)
        return len(self.text.encode()[:end].decode(errors="ignore")), span[1]

    def _logprobs(self, spans: Sequence[Span], *, inside: bool) -> list[float]:
        text = f"{self.text} "  # a span can take in the token that ends the answer
        runs = [[len(text[:at].encode()) for at in run] for run in spans]
        runs = [run for run in runs if run[0] < run[1]]
        return [
            logprob
            for start, end, logprob in self.tokens
            if any(start < last and end > first for first, last in runs) == inside
        ]
