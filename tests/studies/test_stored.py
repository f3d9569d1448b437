import json
import lzma

import polars as pl
import pytest

from tests.service.released.record import HERE
from vimstab.errors import InputError
from vimstab.studies.kinds import KINDS
from vimstab.studies.stored import FORMAT, Documents

ANSWERS = json.loads(lzma.decompress((HERE / "sqlite.json.xz").read_bytes()))["answers"]
RELEASED = {
    result["kind"]: Documents(ANSWERS[path.replace("/result", "/provenance")]["spec"], result, 1)
    for path, result in ANSWERS.items()
    if path.endswith("/result")
}


@pytest.mark.parametrize("kind", sorted(RELEASED.keys() & KINDS.keys()))
def test_a_released_result_is_read_whole_as_its_kinds_type(kind):
    documents = RELEASED[kind]
    assert isinstance(documents.typed_result, KINDS[kind].result_type)
    assert documents.typed_result.model_dump(mode="json", exclude_unset=True) == documents.result
    assert documents.typed_spec.seed == documents.spec["seed"]


def test_a_released_audit_is_described_as_it_was_run():
    audit = RELEASED["audit"]
    assert f"on each of {audit.spec['shuffles']} shuffles" in audit.typed_spec.methods()
    assert audit.typed_spec.normalise == "none"


def test_a_stored_field_that_todays_models_lack_is_passed_over():
    old = RELEASED["intrinsic"]
    documents = Documents(old.spec | {"dropped": 1}, old.result | {"dropped": 1}, 1)
    assert (documents.typed_spec, documents.typed_result) == (old.typed_spec, old.typed_result)


def test_a_later_format_is_refused_with_the_mend():
    with pytest.raises(InputError, match="Upgrade vimstab"):
        Documents({}, {}, FORMAT + 1)


def test_released_flags_become_one_finding_by_the_verdicts_measure():
    by_mdg = [["stable_but_spurious"], ["trusted", "significant"], ["stable_but_spurious"]]
    by_mda = [["trusted", "significant"], [], []]
    features = pl.DataFrame(
        {"feature": list("abcabc"), "measure": ["mdg"] * 3 + ["mda"] * 3, "flags": by_mdg + by_mda}
    )
    findings = Documents({}, {"verdict": {"measure": "mda"}}, 1).with_findings(features)["finding"]
    assert findings.to_list() == ["trusted", "none", "stable_but_spurious"] * 2
