"""How far a random-forest importance ranking can be trusted, why, and what would mend it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vimstab.errors import InputError

if TYPE_CHECKING:
    from vimstab.agreement.indices import stability
    from vimstab.data_file import read
    from vimstab.library import importance, run_study
    from vimstab.selector import StableImportanceSelector

__all__ = ["InputError", "StableImportanceSelector", "importance", "read", "run_study", "stability"]
__version__ = "0.2.0"

# Loaded on first use, so that `vimstab --help` does not wait for Numba.
_HOMES = {
    "importance": "vimstab.library",
    "read": "vimstab.data_file",
    "run_study": "vimstab.library",
    "stability": "vimstab.agreement.indices",
    "StableImportanceSelector": "vimstab.selector",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vimstab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
