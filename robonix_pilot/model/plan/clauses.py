"""The little English grammar that plan mode relies on. It knows no robot."""

from __future__ import annotations

import re

_QUOTED = r'"[^"]*"'
_JOINT = r"[.!;:,](?=\s|$)|(?<=\?)\s|\n|\b(?:and|then|after that|afterwards|finally)\b"
_COURTESY = (
    r"\b(?:please|kindly|for me|thanks|thank you)\b|\b(?:right now|now|first|instead)\s*(?=\??$)"
    r"|^\s*(?:(?:first|next|now|also|just|ok|okay|hey|robot|actually|no(?=\s*$))\b\s*)+"
)
_ASKING_NICELY = re.compile(
    r"^(?:(?:can|could|would|will) you|you(?: can| may| should)?|i (?:want|need|would like) you to)"
    r"\s+(?!see\b)",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"(?:what|where|which|who|why|how|is|are|was|were|does|did|do you|has)\b")
_HEDGE = re.compile(
    r"\b(?:not|never|dont|cannot|avoid|without|except|if|unless|until|when|while|or)\b|n['’]t\b"
)
_PRONOUN = re.compile(r"\b(?:it|there|them|that one)\b")
_FOLLOWS_ON = re.compile(r"\W*(?:and|then|also|next|after)\b")
_CORRECTS = re.compile(r"^\W*(?:no|actually|wait)\b|\binstead\b")
_DEPARTURE = re.compile(r"\b(?:from|out of|leave) (?:the )?$")
_YES = re.compile(r"\W*(?:yes|yeah|yep|y|ok|okay|sure|correct|go ahead|do it)(?:\W+please)?\W*")
_NO = re.compile(r"\W*(?:no|nope|n)(?:\W+thanks)?\W*")

DETERMINERS = frozenset({"the", "a", "an", "my", "your", "this", "that"})
_EMPTY_WORDS = DETERMINERS | {"to", "of", "in", "at", "is", "it", "and", "or", "me", "you", "for"}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"


def split(request: str) -> list[str]:
    """The request's clauses, in the order in which they are to be done."""
    # Joints inside quotation marks belong to the quoted words.
    marked = re.sub(f"({_QUOTED})|{_JOINT}", lambda m: m[1] or "\0", request, flags=re.IGNORECASE)
    clauses: list[str] = []
    deferred: list[str] = []
    for piece in marked.split("\0"):
        head, word, tail = _around_order_word(piece)
        if word == "before" and not head:
            deferred.append(tail)
        elif head or tail:
            clauses += [*([tail, head] if word == "after" else [head, tail]), *deferred]
            deferred = []
    return [clause for clause in clauses + deferred if clause]


def _around_order_word(piece: str) -> tuple[str, str, str]:
    for match in re.finditer(rf"{_QUOTED}|\b(before|after)\b", piece, re.IGNORECASE):
        if match[1]:
            return _plain(piece[: match.start()]), match[1].lower(), _plain(piece[match.end() :])
    return _plain(piece), "", ""


def _plain(piece: str) -> str:
    bare = re.sub(f"({_QUOTED})|{_COURTESY}", lambda m: m[1] or " ", piece, flags=re.IGNORECASE)
    clause = " ".join(bare.split()).replace(" ?", "?")
    if _ASKING_NICELY.match(clause):
        clause = _ASKING_NICELY.sub("", clause).rstrip("?")
    return clause if words(clause) else ""


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def content_words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in words(text) if word not in _EMPTY_WORDS]


def nouns(clause: str) -> list[str]:
    """The word after each article: what the clause speaks of, or how it describes that."""
    return [
        word.removesuffix("s") for word in re.findall(r"\b(?:the|an?|my) (\w+)", clause.lower())
    ]


def numbers(clause: str) -> list[tuple[float, str]]:
    """Each number, with the word after it, which may be its unit."""
    names = _NUMBER_WORDS.split()
    pattern = rf"(?<![\w.])(-?\d*\.?\d{{1,12}}|(?:{'|'.join(names)})\b)(?=\s*([^\W\d]*))"
    return [
        (names.index(text) if text in names else float(text), unit.removesuffix("s"))
        for text, unit in re.findall(pattern, clause.lower())
    ]


def is_question(clause: str) -> bool:
    return bool(_QUESTION.match(clause.lower())) or clause.endswith("?")


def hedge(request: str) -> str:
    """A word of denial, condition or choice, which a list of steps cannot express."""
    found = _HEDGE.search(re.sub(_QUOTED, "", request.lower()))
    return found[0].replace("’", "'").replace("n't", "not") if found else ""


def refers_back(clause: str) -> bool:
    return bool(_PRONOUN.search(clause.lower()))


def ends_in_departure(text: str) -> bool:
    """Whether what comes next is where something starts from."""
    return bool(_DEPARTURE.search(text.lower()))


def follows_on(request: str) -> bool:
    return bool(_FOLLOWS_ON.match(request.lower()))


def corrects(request: str) -> bool:
    return bool(_CORRECTS.search(request.lower()))


def is_yes(answer: str) -> bool:
    return bool(_YES.fullmatch(answer.lower()))


def is_no(answer: str) -> bool:
    return bool(_NO.fullmatch(answer.lower()))
