"""The panel's command line, which is the same in rqt and alone."""

from __future__ import annotations

import argparse
import re

_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_MAX_NAME_CHARS = 200


def parser(program: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        program, description="Give a pilot tasks, see what the robot is doing and why, and stop it."
    )
    result.add_argument(
        "--pilot",
        type=_node_name,
        default="",
        metavar="NODE",
        help="the pilot's node, such as /robot1/pilot (default: the one that is running)",
    )
    return result


def is_node_name(text: str) -> bool:
    return len(text) <= _MAX_NAME_CHARS and bool(_NAME.fullmatch(text))


def full_name(pilot: str, namespace: str) -> str:
    return pilot if pilot[:1] in ("", "/") else f"{namespace}/{pilot}"


def _node_name(text: str) -> str:
    if text and not is_node_name(text):
        raise argparse.ArgumentTypeError(
            f"{text!r:.60} is not a node's name, such as /robot1/pilot"
        )
    return text
