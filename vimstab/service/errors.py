"""Requests that are well formed and still cannot be met."""

from vimstab.errors import InputError


class NotFoundError(InputError):
    """No such record, or another lab's."""


class ConflictError(InputError):
    """The record's state does not allow this."""


class NotReadyError(ConflictError):
    """The same request will work later."""
