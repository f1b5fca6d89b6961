"""MATLAB files: matrices of features, and vectors with a value for each patient."""

import io
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError
from scipy.sparse import issparse

from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table, check_size
from raysel.data.wording import some
from raysel.errors import InputError


def read_matlab(data: bytes, source: str) -> Table:
    """Column 3 of the matrix X is `X3`, unless a list of names fits it."""
    try:
        for _, shape, _ in whosmat(io.BytesIO(data)):
            check_size(source, shape[0], math.prod(shape[1:]))
        arrays = dict(_arrays(loadmat(io.BytesIO(data), simplify_cells=True)))
    except NotImplementedError:
        raise InputError(f"{source} is in MATLAB's 7.3 format. Save it with -v7.") from None
    except (MatReadError, ValueError, TypeError, IndexError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"Cannot read {source}: {error}.") from None
    if not arrays:
        raise InputError(f"{source} holds no matrix. Save a MATLAB table with writetable.")
    largest = max(arrays.values(), key=np.size)
    vectors = [array for array in arrays.values() if array.ndim == 1]
    # Patients lie along the side that a vector of numbers fits, or else any vector.
    lengths = [len(own) for own in vectors if own.dtype.kind in "biuf"] or list(map(len, vectors))
    patients = next((side for side in largest.shape if side in lengths), len(largest))
    name_lists = {len(own): own for own in vectors if own.dtype.kind in "OU"}
    name_lists.pop(patients, None)

    blocks, unused = [], []
    for name, array in arrays.items():
        if patients not in array.shape:
            unused += [] if array is name_lists.get(len(array)) else [name]
        elif array.ndim == 1:
            blocks.append(pd.DataFrame({name: array}))
        else:
            matrix = array if len(array) == patients else array.T
            numbered = [f"{name}{number}" for number in range(1, matrix.shape[1] + 1)]
            blocks.append(pd.DataFrame(matrix, columns=name_lists.get(len(numbered), numbered)))
    notes = [f"Not read, as they do not have {patients} rows: {some(unused)}."] if unused else []
    return table_from_memory(pd.concat(blocks, axis=1), source).reread({}, notes=notes)


def _arrays(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The vectors and matrices, those inside structs too."""
    for name, value in variables.items():
        if name.startswith("__"):
            continue
        value = value.toarray() if issparse(value) else value
        if isinstance(value, dict):
            yield from _arrays(value)
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and not value.dtype.names:
            yield name, value
