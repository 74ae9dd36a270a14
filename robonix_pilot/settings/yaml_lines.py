"""What YAML takes out of a value without a word: its line breaks, and the text after ` #`."""

from __future__ import annotations

import codecs
import re

import yaml

_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_FOLDED_HEADER = re.compile(r"\A((?:[&!]\S*\s+)*)>")
_CLOSED_QUOTES = re.compile(r"""(?<!\w)('[^']*'|"[^"]*")""")
_OPENING_QUOTE = re.compile(r"""(?<!\w)['"]""")


class Lines:
    """A valid YAML document, as it was written."""

    def __init__(self, content: str | bytes) -> None:
        if isinstance(content, bytes):
            wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            content = content.decode("utf-16" if wide else "utf-8", errors="replace")
        self._lines = [*_LINE_BREAK.split(content.removeprefix("\ufeff")), ""]

    def unfolded(self, scalar: yaml.Node) -> str:
        """The scalar's text, with a line break wherever the file has one."""
        start, end = scalar.start_mark, scalar.end_mark
        if start.line == end.line or getattr(scalar, "style", None) == "|":
            return str(scalar.value)
        lines = self._lines[start.line : end.line + 1]
        lines[-1] = lines[-1][: end.column]
        lines[0] = lines[0][start.column :]
        written = "\n".join(lines)
        if getattr(scalar, "style", None) == ">":
            written = _FOLDED_HEADER.sub(r"\1|", written)
        else:  # YAML reads an empty line as a line break; a backslash joins lines on purpose
            written = re.sub(r"(?<!\\)\n", "\n\n", written)
        return str(yaml.load(written, yaml.BaseLoader))

    def is_cut_by_comment(self, plain: yaml.Node) -> bool:
        """Whether a comment is the rest of the text, as in `dock #2` or `args.to != 'dock #b'`."""
        end = plain.end_mark
        rest = self._lines[end.line][end.column :]
        if not rest.lstrip().startswith("#"):
            return False
        still_open = _OPENING_QUOTE.search(_CLOSED_QUOTES.sub("", plain.value))
        return bool(re.match(r" #\d", rest) or (still_open and still_open[0] in rest))
