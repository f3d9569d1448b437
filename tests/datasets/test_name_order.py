from hypothesis import given
from hypothesis import strategies as st

from vimstab.datasets.name_order import alphabetical_order

ENDINGS = st.lists(st.sampled_from("aAbßẞsé\0\ud800😀"), max_size=6).map("".join)


@given(st.sampled_from(["", "ENSG000", "k__Bacteria;" * 4]), st.lists(ENDINGS, max_size=12))
def test_names_are_ordered_ignoring_case_and_then_by_it(start, endings):
    names = [start + ending for ending in endings]
    expected = sorted(range(len(names)), key=lambda at: (names[at].casefold(), names[at]))
    assert alphabetical_order(names).tolist() == expected
