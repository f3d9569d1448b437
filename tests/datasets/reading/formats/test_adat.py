import pytest

from tests.datasets.reading.tables import FEATURES, assert_is_the_table, rows, text
from vimstab.errors import InputError


def adat():
    lines = [
        ["^HEADER"],
        ["!Version", "1.2"],
        ["^TABLE_BEGIN"],
        ["", "", "", "SeqId", *FEATURES],
        ["", "", "", "EntrezGeneSymbol", *map(str.upper, FEATURES)],
        ["SampleId", "SampleType", "class", *[""] * 5],
        *([row[0], "Sample", row[1], "", *row[2:]] for row in rows()[1:]),
        ["170", "Calibrator", "", "", 1, 2, 3, 4],
    ]
    return text(lines, "\t")


def test_aptamers_are_features_shown_by_their_genes_and_calibrators_are_no_samples(read):
    result = read(adat())
    assert_is_the_table(result)
    assert (result.reading["format"], result.dataset.display_names[0]) == ("adat", "COUNT")
    assert read(adat(), feature_names="EntrezGeneSymbol").dataset.features[0] == "COUNT"


def test_a_file_that_is_cut_short_is_refused(read):
    with pytest.raises(InputError, match="cut short"):
        read(adat()[:-5])
