"""The language of the pilot's own sentences to people. Models and logs get English."""

from __future__ import annotations

import gettext
from collections.abc import Callable
from contextvars import Context, ContextVar
from pathlib import Path

LOCALE = Path(__file__).with_name("locale")
LANGUAGES = ("en", "de", "zh")

_ENGLISH = gettext.NullTranslations()
_catalogue: ContextVar[gettext.NullTranslations] = ContextVar("catalogue", default=_ENGLISH)


def use_language(language: str) -> None:
    """For the current asyncio task, and each that it starts from now on."""
    _catalogue.set(gettext.translation("robonix_pilot", LOCALE, [language], fallback=True))


def in_english(sentence: Callable[[], str]) -> str:
    return Context().run(sentence)


def _(english: str) -> str:
    return _catalogue.get().gettext(english)
