"""Groups of columns, from their correlations."""

from raysel.arrays import Ints, Singles
from raysel.kernels.jit import INTS, OUT_INTS, REAL, array, kernel


@kernel(array("float32", 2), REAL, INTS, OUT_INTS)
def follow_leaders(closeness: Singles, least: float, parents: Ints, leaders: Ints) -> None:
    """In turn, each free column leads the free ones that are close and of the same parent."""
    for j in range(len(leaders)):
        leaders[j] = -1
    for j in range(len(leaders)):
        if leaders[j] < 0:
            leaders[j] = j
            for other in range(j + 1, len(leaders)):
                if (
                    closeness[j, other] >= least
                    and leaders[other] < 0
                    and parents[other] == parents[j]
                ):
                    leaders[other] = j
