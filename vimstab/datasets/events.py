"""Follow-up times and their statuses, read by the same rules from files and from arrays."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from vimstab.datasets.labels import Labels
from vimstab.datasets.reading.columns.cell_text import NUMBER, Markers, number_text
from vimstab.errors import InputError
from vimstab.wording import counted, listed, quoted

FEWEST_EVENTS = 5
#: A column with more values than this is not taken for a status unasked.
MOST_STATUSES = 4
_EVENT = re.compile(
    r"dead|death|died|deceased|expired|dod|event|relapsed?|recurr(ed|ence)|progress(ed|ion)|"
    r"recurred ?progressed|metastasis|fail(ed|ure)|uncensored|(dead|died) (of|with|from) (the )?"
    r"(disease|cancer|tumou?r)"
)
_CENSORED = re.compile(
    r"alive( .*)?|living|survived|survivor|censor(ed)?|cens|ned|awd|lost( to follow ?up)?|"
    r"(disease|event|progression|relapse|recurrence) ?free|not? ?(event|relapse|recurrence|"
    r"progression|recurred|relapsed|progressed)"
)
_TRUTH = {"1": True, "true": True, "t": True, "yes": True, "y": True}
_TRUTH |= {"0": False, "false": False, "f": False, "no": False, "n": False}
# Under such a heading, 1 may mean that the event did not happen.
_NAMES_CENSORING = re.compile(
    r"cens|cnsr|alive|living|survived|survivor|(^survival|free)$", re.IGNORECASE
)


def survival_labels(
    times: np.ndarray, statuses: Sequence[str], name: str, event_values: Sequence[str] = ()
) -> Labels:
    """No time or status is missing. `name` is the heading of the statuses."""
    if (times < 0).any() or not np.isfinite(times).all():
        wrong = times[(times < 0) | ~np.isfinite(times)]
        raise InputError(
            f"Follow-up times must be 0 or more, but {counted(len(wrong), 'sample')} "
            f"{'has' if len(wrong) == 1 else 'have'} {listed(map(number_text, wrong.tolist()))}. "
            "Correct them, or list them in `missing_values` to leave those samples out.",
            "missing_values",
        )
    distinct = list(dict.fromkeys(statuses))
    meant = _as_listed(distinct, event_values) if event_values else _as_written(distinct, name)
    events = np.array([status in meant for status in statuses], bool)
    if events.sum() < FEWEST_EVENTS:
        raise InputError(
            f"{quoted(name)} has {counted(int(events.sum()), 'event')} among {len(events):,} "
            f"samples, and at least {FEWEST_EVENTS} are needed. If it was misread, list the "
            "statuses that mean the event in `event_values`.",
            "event_values",
            distinct,
        )
    if times.min() == times.max():
        raise InputError(f"The follow-up time is {number_text(float(times[0]))} for every sample.")
    return Labels(times, (), {}, events, tuple(sorted(meant)))


def _plain(status: str) -> str:
    if NUMBER.fullmatch(status):
        return number_text(float(status))
    return " ".join(
        re.findall(r"\w+", unicodedata.normalize("NFKC", status).lower().replace("_", " "))
    )


def _as_listed(distinct: list[str], event_values: Sequence[str]) -> set[str]:
    wanted = Markers.of(event_values)
    meant = {
        status
        for status in distinct
        if wanted.match(status) or (NUMBER.fullmatch(status) and float(status) in wanted.numbers)
    }
    if not meant:
        raise InputError(
            f"`event_values` is {listed(event_values)}, but the statuses are {listed(distinct)}.",
            "event_values",
            distinct,
        )
    return meant


def _as_written(distinct: list[str], name: str) -> set[str]:
    plain = {status: _plain(status) for status in distinct}
    codes = {"1": False, "2": True} if set(plain.values()) == {"1", "2"} else _TRUTH  # R's
    if _NAMES_CENSORING.search(name):
        codes = {}

    def meaning(status: str) -> bool | None:
        # cBioPortal writes both, as in 1:DECEASED.
        numbered = re.fullmatch(r"([01]) ?: ?.+", status)
        words = re.sub(r"^\d | \d$", "", plain[status])
        if _EVENT.fullmatch(words) or _CENSORED.fullmatch(words):
            return bool(_EVENT.fullmatch(words))
        return _TRUTH[numbered[1]] if numbered else codes.get(plain[status])

    meanings = {status: meaning(status) for status in distinct}
    if None in meanings.values():
        raise InputError(
            f"It is unclear which of {listed(sorted(distinct))} in {quoted(name)} mean that the "
            "event happened. List those in `event_values`; the others count as censored.",
            "event_values",
            sorted(distinct),
        )
    return {status for status in distinct if meanings[status]}


def censoring_ignored(label: str, statuses: Sequence[str]) -> InputError:
    return InputError(
        f"{quoted(label)} looks like a follow-up time, and {quoted(statuses[0])} like its status. "
        "Name the status in `event` for a survival analysis. To take every time as exact, which "
        "ignores censoring, set `task` to regression.",
        "event",
        statuses,
    )


def check_task(task: str | None, has_event: bool) -> None:
    if task == "survival" and not has_event:
        raise InputError("Survival needs `event`: whether each time ended in the event.", "event")
    if has_event and task not in (None, "survival"):
        raise InputError(f"`event` means survival, but `task` is {task}.", "task")
