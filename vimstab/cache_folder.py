"""Where compiled code is kept between runs."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(*names: str) -> str | None:
    """None if it cannot be written."""
    folder = Path(os.environ.get("VIMSTAB_CACHE_DIR") or user_cache_path("vimstab"), *names)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder) if os.access(folder, os.W_OK) else None
