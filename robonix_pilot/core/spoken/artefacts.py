"""What recognisers write around the words, or invent for noise."""

from __future__ import annotations

import re

_BRACKETED = (
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>|\*[^*]*\*|♪[^♪]*♪|（[^（）]*）|【[^【】]*】"
)
_LABEL = re.compile(_BRACKETED)
# Such brackets may be part of the instruction: a position, or the mark of a word that was missed.
_TELLING_LABEL = re.compile(r"\d|\b(unk|inaudible|unintelligible|unverständlich)\b", re.IGNORECASE)
_TIME = r"\d\d?:\d\d(:\d\d)?[.,]\d+"
_MARKUP = (
    r"(\blanguage\s+[\w, ]{1,40})?<asr_text>",
    r"<\|[^<>|]*\|>",
    rf"\[?{_TIME} *-+> *{_TIME}\]?",
    r"\[speaker[ _]?\w{1,2}\]:?",
    r"(\b(speaker|sprecher(in)?)|说话人|說話人)[ _]?\w{1,2} ?[:：]",
    r"^\s*>>",
)
# Recognisers that learnt from subtitles write the credits of a film when they hear noise.
_REST_OF_CREDIT = r"([^.!?。！？,，]|\.(?=\w)|, ?(?=\d{4})){0,60}"
_INVENTIONS = (
    r"\bthank(s| you)( so much| very much| all)? for (watching|listening)",
    r"\b(please|(don't forget to )?like and) subscribe( to (my|our|the) channel)?(?=\s*([.!]|$))",
    r"\bsee you in the next (video|one)",
    r"\b(subtitles|subs|captions|transcribed|transcription) by " + _REST_OF_CREDIT,
    r"\b(vielen dank|danke) (fürs|für's|für das) (zuschauen|zusehen|zuhören)",
    r"\bvielen dank für (ihre|eure) aufmerksamkeit",
    r"\buntertitel(ung)?(:| (der|des|von|im auftrag|aufgrund)) (?=.{0,30}(amara|zdf|[wsn]dr|swr|"
    r"ard|\bbr\b|funk|stephanie|\d{4}))" + _REST_OF_CREDIT,
    r"(\bcopyright |© ?|\b)(wdr|swr|ndr|zdf),? \d{4}",
    r"(谢谢|謝謝|感谢|感謝|多謝)(大家|您的|你的)?(观看|觀看|收看|收听|收聽)",
    r"[请請]不吝[点點][赞贊讚][ ,，、]*[订訂][阅閱][ ,，、]*[转轉][发發]" + _REST_OF_CREDIT,
    r"(小[编編]|中文)?字幕(由|志愿者|志願者|提供|[制製]作| ?by)" + _REST_OF_CREDIT,
    r"由 ?amara\.org" + _REST_OF_CREDIT,
    r"[优優]{2}[独獨]播[剧劇][场場]" + _REST_OF_CREDIT,
)
_MARKUP_PATTERN = re.compile("|".join(_MARKUP), re.IGNORECASE)
_INVENTION = re.compile(f"(?:{'|'.join(_INVENTIONS)})[.!。！]*", re.IGNORECASE)


def without_artefacts(transcript: str) -> str:
    """What the person said, as a planner should read it."""

    def unless_telling(label: re.Match[str]) -> str:
        return label[0] if _TELLING_LABEL.search(label[0]) else " "

    return " ".join(_LABEL.sub(unless_telling, _without_known(transcript)).split())


def without_any_label(transcript: str) -> str:
    """Only the words that were surely said."""
    return _LABEL.sub(" ", _without_known(transcript))


def _without_known(transcript: str) -> str:
    return _INVENTION.sub(" ", _MARKUP_PATTERN.sub(" ", transcript))
