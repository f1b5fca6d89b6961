"""A value pickled apart from its arrays, so that they can be read where they lie."""

import io
import pickle
from collections.abc import Iterable
from typing import Any

import cloudpickle
import numpy as np

from raysel.backends.faults import raise_if_machine_fault
from raysel.errors import InputError


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # NumPy would copy a strided array into the pickle, from which it comes back writable.
        if type(value) is np.ndarray and not value.flags.forc:
            return np.ascontiguousarray(value).__reduce_ex__(5)
        return super().reducer_override(value)


def pickled_parts(value: Any) -> list[memoryview]:
    """The pickle, then each array's own memory."""
    file = io.BytesIO()
    arrays: list[pickle.PickleBuffer] = []
    try:
        _Pickler(file, protocol=5, buffer_callback=arrays.append).dump(value)
    except Exception as error:
        raise unsendable(error) from error
    return [file.getbuffer(), *(array.raw() for array in arrays)]


def from_parts(parts: Iterable[Any]) -> Any:
    pickled, *arrays = (memoryview(part).toreadonly() for part in parts)
    return pickle.loads(pickled, buffers=arrays)


def unsendable(error: Exception) -> InputError:
    raise_if_machine_fault(error)
    return InputError(f"This cannot be sent to workers ({error}). Use the serial back end.")
