import numpy as np
import pytest

from raysel.metrics.icc import icc

# Shrout and Fleiss (1979), table 2: six targets rated by four judges. They give ICC(2,1) = .29.
RATINGS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)


def test_published_example_at_any_scale():
    readings = np.dstack([RATINGS, RATINGS * -1e15, RATINGS + 1e9])
    assert icc(readings) == pytest.approx([0.29] * 3, abs=0.0005)


def test_a_patient_with_a_missing_reading_is_left_out():
    readings = np.vstack([RATINGS, [100, np.nan, 0, 3]])
    assert icc(readings[..., None]) == pytest.approx(icc(RATINGS[..., None]))


def test_constant_and_empty_features_are_undefined():
    assert np.isnan(icc(np.dstack([np.full((6, 3), 0.1), np.full((6, 3), np.nan)]))).all()
