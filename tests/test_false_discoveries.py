import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from vimstab.false_discoveries import benjamini_hochberg


@given(st.lists(st.floats(0, 30) | st.sampled_from([0.01, 1.0]), min_size=1))
def test_q_values_are_scipys(p):
    expected = false_discovery_control(np.minimum(p, 1))
    assert benjamini_hochberg(np.array(p)) == pytest.approx(expected)
