import numpy as np
import pandas as pd
import pytest

from tests.datasets.reading.tables import FEATURES, IDS, N, cells, rows, transposed, without
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.errors import InputError

TIMES = [0, *(1.5 * (7 * n % N) for n in range(1, N))]
EVENTS = [n % 3 > 0 for n in range(N)]
X = np.array(list(FEATURES.values())).T


def cohort(censored=0, event=1, status="status", times=TIMES):
    statuses = [event if happened else censored for happened in EVENTS]
    return without(rows(**{"OS_MONTHS": times, status: statuses}), "class")


@pytest.mark.parametrize(
    "statuses",
    [
        (0, 1),
        ("0.0", "1.0"),
        (1, 2),
        ("FALSE", "TRUE"),
        ("no", "Yes"),
        ("Alive", "dead"),
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("censored", "event"),
        ("0=alive", "1=dead"),
        ("alive (1)", "dead (2)"),
        ("NoRecurrence", "Recurrence"),
    ],
)
def test_statuses_are_read_as_people_write_them(read, statuses):
    dataset = read(cohort(*statuses), label="os months", event="status").dataset
    assert (dataset.y.tolist(), dataset.outcome.events.tolist()) == (TIMES, EVENTS)
    assert cells(dataset) == FEATURES
    given = [statuses[happened] for happened in EVENTS]
    assert dataset_from_arrays(X, TIMES, event=given).outcome.events.tolist() == EVENTS


@pytest.mark.parametrize(
    ("statuses", "name"),
    [((0, 2), "status"), ("ab", "status"), ((1, 0), "censored"), ((1, 0), "event_free")],
)
def test_unclear_statuses_need_the_event_values(read, statuses, name):
    table = cohort(*statuses, name)
    with pytest.raises(InputError, match="unclear") as raised:
        read(table, label="OS_MONTHS", event=name)
    assert raised.value.option == "event_values"
    dataset = read(table, label="OS_MONTHS", event=name, event_values=str(statuses[1])).dataset
    assert dataset.outcome.events.tolist() == EVENTS


def test_times_may_be_in_the_sheet_and_other_endpoints_are_no_features(read):
    sheet = transposed(
        [["id", *IDS], ["time", "[Not Available]", *TIMES[1:]], ["dead", *EVENTS[:-1], ""]]
    )
    result = read(
        without(rows(PFS_MONTHS=TIMES, PFI=[0, 0, 1, 1] * 4), "class"),
        sheet,
        label="time",
        event="dead",
    )
    assert (result.dataset.y.tolist(), result.reading["n_unlabelled"]) == (TIMES[1:-1], 2)
    assert set(result.dataset.features) == set(FEATURES)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (cohort(times=[-2, *TIMES[1:]]), {"event": "status"}, "0 or more.*'-2'"),
        (cohort(times=["lost", *TIMES[1:]]), {"event": "status"}, "follow-up time.*'lost'"),
        (cohort(0, 0), {"event": "status"}, "0 events"),
        (cohort(), {"task": "survival"}, "needs `event`"),
        (cohort(), {"event": "status", "task": "regression"}, "means survival"),
        (cohort(), {}, "'status' like its status"),
    ],
)
def test_bad_survival_data_is_refused_with_its_cause(read, table, options, cause):
    with pytest.raises(InputError, match=cause):
        read(table, label="OS_MONTHS", **options)


def test_a_time_is_regressed_on_only_when_asked_or_without_a_status(read):
    assert read(cohort(), label="OS_MONTHS", task="regression").reading["task"] == "regression"
    assert read(cohort(status="smoker"), label="OS_MONTHS").reading["task"] == "regression"
    with pytest.raises(InputError, match="like its status"):
        dataset_from_arrays(pd.DataFrame({"event": EVENTS}), pd.Series(TIMES, name="time"))


@pytest.mark.parametrize(
    ("time", "status"), [("OSmonths", "OSstatus"), ("t.rfs", "e.rfs"), ("time", "mortality")]
)
def test_a_time_beside_its_status_is_told_under_other_names(read, time, status):
    with pytest.raises(InputError, match="like its status"):
        read(rows(**{time: TIMES, status: EVENTS}), label=time)


def test_y_may_hold_both_status_and_time():
    y = np.array(list(zip(EVENTS, TIMES, strict=True)), [("cens", bool), ("days", float)])
    outcome = dataset_from_arrays(X, y).outcome
    assert (outcome.values.tolist(), outcome.events.tolist()) == (TIMES, EVENTS)
