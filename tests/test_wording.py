import pytest

from vimstab.wording import joined, listed, short_name


def test_a_long_list_is_cut_short():
    assert [joined(list("abcd")[:n], 3) for n in (1, 3, 4)] == [
        "a",
        "a, b and c",
        "a, b, c and 1 more",
    ]
    assert listed("abc", 1) == "'a' and 2 more"


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("k__Bacteria; p__Firmicutes; f__Ruminococcaceae; g__; s__", "Ruminococcaceae"),
        ("k__Bacteria; g__Prevotella; s__stercorea", "Prevotella stercorea"),
        ("f__Bacteroidaceae|g__Bacteroides|s__Bacteroides_ovatus", "Bacteroides_ovatus"),
        ("k__Bacteria.p__Firmicutes", "Firmicutes"),
        ("D_0__Bacteria;D_1__Firmicutes;D_2__uncultured bacterium;__", "Firmicutes"),
        ("Bacteria(100);Firmicutes(98);unclassified(98);", "Firmicutes"),
        ("P04637;Q53GA5", "P04637;Q53GA5"),
        ("TP53|7157", "TP53|7157"),
    ],
)
def test_only_a_lineage_is_shortened_to_its_last_named_rank(name, short):
    assert short_name(name) == short
