"""MATLAB files: matrices of features, and vectors with a value for each patient."""

import io
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError
from scipy.sparse import issparse

from raysel.data.findings import Code, found
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table, check_size
from raysel.data.reading import Sheet
from raysel.data.wording import some
from raysel.errors import InputError


def read_matlab(data: bytes, source: str, sheet: Sheet) -> Table:
    """Structs with the same fields hold other patients, or other features of the same ones."""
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
    structs: dict[str, dict[str, Any]] = {}
    for (*holders, name), array in arrays.items():
        structs.setdefault(".".join(holders), {})[name] = array
    loose = structs.pop("", {})
    if sheet.name in structs:
        return _table(loose | structs[sheet.name], source)
    if sheet.name and sheet.binding:
        raise InputError(
            f"{source} has no struct {sheet.name!r}. It has {some(structs) or 'none'}."
        )
    names = Counter(path[-1] for path in arrays)
    twins = [struct for struct, fields in structs.items() if any(names[f] > 1 for f in fields)]
    if len(twins) < 2:
        return _table(
            {".".join(p) if names[p[-1]] > 1 else p[-1]: a for p, a in arrays.items()}, source
        )
    tables = [replace(_table(loose | structs[name], source), source=name) for name in twins]
    are_alike = len(twins) == len(structs) and len({tuple(table.names) for table in tables}) == 1
    if not are_alike or len(set(map(len, tables))) == 1:
        raise InputError(
            f"In {source}, the structs {some(twins)} have fields of one name, and may hold the "
            f"same patients or others. Choose one, as in --sheet {twins[0]!r}, or save one matrix "
            "of all."
        )
    stacked = replace(Table.one_below_another(tables, source), origins=None)
    return stacked.noting(found(Code.STACKED_STRUCTS, structs=twins))


def _table(arrays: Mapping[str, Any], source: str) -> Table:
    """Column 3 of the matrix X is `X3`, unless a list of names fits it."""
    largest = max(arrays.values(), key=np.size)
    vectors = [array for array in arrays.values() if array.ndim == 1]
    # Patients lie along the side that a vector of numbers fits, or else any vector.
    lengths = [len(vector) for vector in vectors if vector.dtype.kind in "biuf"] or list(
        map(len, vectors)
    )
    patients = next((side for side in largest.shape if side in lengths), len(largest))
    name_lists = {len(vector): vector for vector in vectors if vector.dtype.kind in "OU"}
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
    table = table_from_memory(pd.concat(blocks, axis=1), source)
    return table.noting(found(Code.UNREAD_ARRAYS, *unused, rows=patients)) if unused else table


def _arrays(variables: Mapping[str, Any], *holders: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The vectors and matrices, those inside structs too."""
    for name, value in variables.items():
        if name.startswith("__"):
            continue
        value = value.toarray() if issparse(value) else value
        if isinstance(value, dict):
            yield from _arrays(value, *holders, name)
        elif isinstance(value, list):  # an array of structs
            structs = {
                f"{name}{at}": one for at, one in enumerate(value, 1) if isinstance(one, dict)
            }
            yield from _arrays(structs, *holders)
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and not value.dtype.names:
            yield (*holders, name), value
