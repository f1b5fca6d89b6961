"""What an editor, `help` and a study see of the public classes."""

import inspect
import re
import sys

import numpy as np
import pandas as pd
import pytest

from raysel import selectors
from tests.tables import planted


@pytest.mark.parametrize("class_name", selectors.__all__)
def test_a_class_is_exported_and_documented(class_name):
    cls = getattr(selectors, class_name)
    assert class_name in sys.modules[cls.__module__].__all__  # which type checkers read
    explained = re.findall(r"^(\w+) : .*default=(.*)\n    \S", cls.__doc__, re.MULTILINE)
    arguments = inspect.signature(cls).parameters.values()
    assert explained == [(argument.name, repr(argument.default)) for argument in arguments]
    assert "scores_ : " in cls.__doc__
    assert ("References" in cls.__doc__) == bool(cls.citation)


def test_each_method_has_words_of_its_own():
    classes = [selectors.method_class(name) for name in selectors.METHODS]
    assert len({cls.title for cls in classes} - {""}) == len(classes)
    assert len({cls.summary for cls in classes} - {""}) == len(classes)


def test_only_our_own_classes_are_described():
    class Lasso(selectors.Lasso):
        pass

    assert selectors.describe(selectors.ElasticNet(ridge=2)) == ("elastic_net", {"ridge": 2})
    assert selectors.describe(Lasso()) is selectors.describe("lasso") is None


def test_input_that_skips_scikit_learns_checks_is_read_alike():
    X, y = planted()
    table, expected = pd.DataFrame(X).add_prefix("f"), selectors.TScore().fit(X.tolist(), list(y))
    selector = selectors.TScore()
    for frame in (table, table.astype("Float64")):
        selector.fit(frame, pd.Series(y).map({0: "no", 1: "yes"}))
        assert np.array_equal(selector.scores_, expected.scores_)
        assert selector.feature_names_in_.tolist() == list(table)
    assert not hasattr(selector.fit(X, y), "feature_names_in_")
    with pytest.raises(ValueError, match="NaN"):
        selector.fit(table, np.where(y, 1, np.nan))
    with pytest.raises(ValueError, match="inconsistent"):
        selector.fit(table, y[1:])
