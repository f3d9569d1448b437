"""What can be wrong with a user's input, and what is only worth a warning."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

_MOST_CHOICES = 500


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""

    def __init__(
        self, message: str = "", option: str | None = None, choices: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        #: The option that would settle it, if one would.
        self.option = option
        #: Values for it, likeliest first, where the input limits them.
        self.choices = list(islice(choices, _MOST_CHOICES))


class TooLargeError(InputError):
    """Input past a stated limit."""


@dataclass(frozen=True)
class Notice:
    """A warning: `code` is for programs, `message` for people."""

    code: str
    message: str
