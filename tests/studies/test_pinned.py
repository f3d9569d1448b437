import json

import pytest

from tests.studies.pinned import PINS, STUDIES, digest_of
from vimstab.forest import ENGINE_VERSION
from vimstab.studies.kinds import KINDS

PINNED = json.loads(PINS.read_text())


def test_every_kind_is_pinned_for_this_engine():
    assert PINNED["engine"] == ENGINE_VERSION, "Record them: python -m tests.studies.pinned"
    assert {name.split(", ")[0] for name in PINNED["digests"]} == set(KINDS)


@pytest.mark.parametrize("name", STUDIES)
def test_a_seed_gives_the_numbers_that_this_engine_always_gave(name):
    assert digest_of(name) == PINNED["digests"][name], "A number moved: raise ENGINE_VERSION."
