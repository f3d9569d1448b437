"""Dates as numbers of days."""

import re
from datetime import datetime

import numpy as np
from dateutil.parser import parse

_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.]")
_ORIGIN = datetime(1899, 12, 30)  # a spreadsheet's, so that its serial numbers mean the same


def as_days(dates: list[str]) -> np.ndarray | None:
    """None where they cannot be read, or where day and month could be either way round."""
    unclear = [match for date in dates if (match := _DAY_AND_MONTH.match(date))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in unclear)
    if unclear and day_first == any(int(match[3]) > 12 for match in unclear):
        return None
    try:
        moments = [
            parse(date, dayfirst=day_first and bool(_DAY_AND_MONTH.match(date)), ignoretz=True)
            for date in dates
        ]
    except ValueError, OverflowError:
        return None
    return np.array([(moment - _ORIGIN).total_seconds() / 86_400 for moment in moments])
