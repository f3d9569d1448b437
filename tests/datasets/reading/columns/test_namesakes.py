import numpy as np
import pytest

from tests.datasets.reading.tables import CLASSES, IDS, N, rows, transposed

_RANDOM = np.random.default_rng(3)
NAMESAKES = ["AGE", "SEX", "LANE", "RUN", "PC1", "PC2"]
AGES = _RANDOM.integers(20, 80, N).tolist()


def logarithms(names):
    return {name: _RANDOM.uniform(4, 12, N).round(3).tolist() for name in names}


def counts(names):
    return {name: _RANDOM.integers(0, 3, N).tolist() for name in names}


def genes(start):
    return [f"G{number}" for number in range(start, start + 30)]


def table(columns):
    return transposed([["id", *IDS], ["class", *CLASSES], *([k, *v] for k, v in columns.items())])


def test_a_gene_at_the_edge_is_told_by_cells_that_its_covariate_could_not_have(read):
    dataset = read(table(logarithms(NAMESAKES + genes(0) + genes(30)))).dataset
    assert set(NAMESAKES) < set(dataset.features)


def test_a_gene_amid_others_stays_whatever_its_cells(read):
    dataset = read(table(counts(genes(0) + NAMESAKES + genes(30)))).dataset
    assert set(NAMESAKES) < set(dataset.features)


@pytest.mark.parametrize("options", [{}, {"covariates": "age"}])
def test_a_matrixs_gene_stays_beside_the_sheets_covariate_of_that_name(read, options):
    matrix = transposed([row[:1] + row[2:] for row in table(logarithms(NAMESAKES + genes(0)))])
    sheet = [row[:2] + row[-1:] for row in rows(age=[30, 40, 50, 60] * 4)]
    result = read(matrix, sheet, **options)
    assert set(NAMESAKES) < set(result.dataset.features)
    assert result.reading["covariates"] == ["age"]


def test_covariates_in_capitals_are_still_covariates(read):
    design = {"AGE": AGES, "SEX": [1, 2, 2, 1] * 4, "PC1": _RANDOM.normal(size=N).tolist()}
    for features in logarithms, counts:
        result = read(table(design | features(genes(0) + genes(30))))
        assert result.reading["covariates"] == sorted(design)


def test_a_lipid_does_not_continue_the_principal_components(read):
    components = {name: _RANDOM.normal(size=N).tolist() for name in ["PC1", "PC2", "PC 32"]}
    result = read(table(components | logarithms(genes(0))))
    assert result.reading["covariates"] == ["PC1", "PC2"]


def test_depth_is_technical(read):
    result = read(table({"total_reads": AGES} | logarithms(genes(0))))
    assert result.reading["covariates"] == ["total_reads"]
