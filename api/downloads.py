"""Headers for a file that the caller saves."""

import re
from urllib.parse import quote


def attachment(filename: str) -> dict[str, str]:
    """The name is a user's text, so it goes in twice: made plain, and percent-encoded."""
    name = re.sub(r"[\x00-\x1f/\\]", "_", filename)
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    encoded = quote(name, safe="", errors="replace")
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}"}
