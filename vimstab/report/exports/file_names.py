"""Users' text as the name of a file."""

import re

_LONGEST = 60


def safe_file_name(name: str) -> str:
    """One path segment that every system takes. Keeps the end, which has the suffix."""
    base = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w.+-]+", "_", base)[-_LONGEST:].strip("._-") or "file"


def study_stem(data_name: str | None, kind: str) -> str:
    """Such as tumours-audit, for an audit of tumours.csv.gz."""
    stem = re.sub(r"(\.[A-Za-z]{2,7})?(\.gz)?$", "", data_name or "", count=1)
    return safe_file_name(f"{stem}-{kind}")
