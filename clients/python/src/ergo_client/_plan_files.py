"""Reads a plan's file, and those that it uses. The server checks them, and so reports a circle or a bad path."""

import codecs
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from ._errors import MistakeError

# One more than any server takes.
MOST_FILES = 257

# A comment, a string in any of its four forms, or one character. Python 3.10 has no TOML parser.
TOKEN = re.compile(r'''#[^\n]*|"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^\\"\n])*"|'[^'\n]*'|[^ \t\r]''', re.S)


def read_plan(plan: Path) -> tuple[str, dict[str, str]]:
    """The plan's text, and the others' by their paths from its folder."""
    source = read_text(plan)
    files: dict[str, str] = {}
    pending = list(uses("", source))
    while pending and len(files) < MOST_FILES:
        if (path := pending.pop()) not in files:
            files[path] = read_text(plan.parent / path)
            pending += uses(path, files[path])
    return source, files


def read_text(path: Path) -> str:
    try:
        # As bytes, since other line ends would make another version of the plan.
        data = path.read_bytes()
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        raise MistakeError(f"cannot read {path}: it is not UTF-8, or UTF-16 with a byte-order mark") from None
    except (OSError, ValueError) as error:
        raise MistakeError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error


def uses(user: str, text: str) -> Iterator[str]:
    """The relative paths in a file's `use`, from the plan's folder."""
    for written in listed_in(text):
        path = written.replace("\\", "/")
        if not path.startswith("/") and ":" not in path:
            yield posixpath.normpath(posixpath.join(posixpath.dirname(user), path))


def listed_in(text: str) -> Iterator[str]:
    """The strings of the top-level `use`, with their escapes left in."""
    statement, depth = "", 0
    for token in TOKEN.findall(text):
        is_string = len(token) > 1 and token[0] in "\"'"
        if token in ("[", "{"):
            # A table's heading ends the top level.
            if not statement:
                return
            depth += 1
        elif token in ("]", "}"):
            depth -= 1
        elif depth == 0 and token[0] != "#":
            statement = "" if token == "\n" else statement + token.strip("\"'")
        elif depth == 1 and is_string and statement == "use=":
            yield token.strip(token[0])
