"""Rewords the library's messages, which spell options as the command line does."""

import re
import warnings
from collections.abc import Iterable

_OPTION = re.compile(r"(?<![^\s(\"'`])--([a-z][a-z0-9-]*)")
_MEMORY_FILE = re.compile(r"<([^<>#]+)#\d+>")
_RENAMED = {"map": "maps", "unwrap": "unwrap_model()"}


class TexkilnWarning(UserWarning):
    """The result is complete, but the input is suspect."""


def translate_message(message: str) -> str:
    """Return `message` with keywords for options, and argument names for the paths of arrays."""
    message = _OPTION.sub(lambda match: _RENAMED.get(match[1], match[1].replace("-", "_")), message)
    return _MEMORY_FILE.sub(r"\1", message)


def emit_warnings(messages: Iterable[str], stack_level: int = 1) -> None:
    """Warn at the caller of the function that is `stack_level` frames up."""
    for message in messages:
        warnings.warn(translate_message(message), TexkilnWarning, stacklevel=stack_level + 2)
