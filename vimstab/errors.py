"""What can be wrong with a user's input, and what is only worth a warning."""

from dataclasses import dataclass


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""


class TooLargeError(InputError):
    """Input past a stated limit."""


@dataclass(frozen=True)
class Notice:
    """A warning: `code` is for programs, `message` for people."""

    code: str
    message: str
