import pytest

from tests.datasets.reading.tables import reader


@pytest.fixture
def read(tmp_path):
    """Reads rows, text or bytes as a file whose label is "class"."""
    return reader(tmp_path)
