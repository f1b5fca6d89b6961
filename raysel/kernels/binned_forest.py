"""A random forest on binned columns, which are stored as rows. Gains are those of `trees`.

A node sums its rows into a histogram for each column that it tries, so nothing is sorted. The
histograms of LANES columns are interleaved, which lets SIMD search them side by side. A cell is one
integer with two fixed-point sums: a weighted target in its upper half, and the weight in its lower.
"""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.jit import (
    INT,
    INT_MATRIX,
    MATRIX,
    OUT_VECTOR,
    VECTOR,
    array,
    kernel,
    subroutine,
)
from raysel.kernels.trees import NO_SPLIT, centre, partition

Bins = NDArray[np.uint8]

MOST_BINS = 256
LANES = 8
NODE_WEIGHT = 2.0**30  # in fixed point


@subroutine
def _random_below(limit: int, counter: int) -> np.uint64:
    """By SplitMix64's hash of a counter, which is inlined, unlike numba's own generator."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)


@kernel(array("uint8", 2, writable=True), INT)
def shuffle_each(bins: Bins, seed: int) -> None:
    """Give each column a permutation of its own, in place."""
    count, n = bins.shape
    for j in range(count):
        for i in range(n):
            other = _random_below(i + 1, seed + j * n + i)
            bins[j, i], bins[j, other] = bins[j, other], bins[j, i]


@subroutine
def _draw(sample: Ints, weights: Floats, drawn_weights: Floats, rows: Ints) -> int:
    """Weigh each row as often as it is in `sample`. Lists those in `rows`, and returns how many."""
    for row in range(len(weights)):
        drawn_weights[row] = 0.0
    for row in sample:
        drawn_weights[row] += weights[row]
    size = 0
    for row in range(len(weights)):
        rows[size] = row
        size += drawn_weights[row] > 0
    return size


@subroutine
def _pack(rows: Ints, centred: Floats, total: float, cells: Ints) -> int:
    """What each row adds to a cell, for each target that varies among them. Returns how many do."""
    scale, varying = NODE_WEIGHT / total, 0
    for c in range(len(cells)):
        varies = False
        for i in range(len(rows)):
            weight, target = int(centred[rows[i], 0] * scale), int(centred[rows[i], c + 1] * scale)
            cells[varying, i] = (target << 32) + weight
            varies |= target != 0
        varying += varies
    return varying


@subroutine
def _best_split(
    bins: Bins, lanes: Ints, rows: Ints, cells: Ints, sums: Ints, squares: Singles
) -> tuple[float, int, int]:
    """Among the columns in `lanes`: the gain for each unit of weight, the column and its bin."""
    for place in range(len(sums)):
        squares[place] = 0
    for c in range(len(cells)):
        for place in range(len(sums)):
            sums[place] = 0
        for i in range(len(rows)):
            row, cell = np.uint64(rows[i]), cells[c, i]
            for lane in range(LANES):
                sums[np.uint64(bins[np.uint64(lanes[lane]), row] * LANES + lane)] += cell
        for place in range(len(sums) - LANES):
            sums[place + LANES] += sums[place]
        for place in range(len(sums)):
            target = np.float32(np.int32(sums[place] >> 32))
            squares[place] += target * target

    # Positive numbers sort as their bits do, and SIMD has an integer maximum. A key is the gain's
    # bits, then the lane, so that ties go to the column drawn first, and then the bin.
    total, best = np.int32(sums[len(sums) - 1]), -1
    for place in range(len(sums)):
        left = np.int32(sums[place])
        balance = np.float32(left) * np.float32(np.int32(total - left))
        gain = squares[place] / balance if balance > 0 else np.float32(NO_SPLIT)
        bits = int(np.int64(np.float32(gain).view(np.int32)))
        best = max(best, bits << 32 | (LANES - 1 - place % LANES) << 16 | place // LANES)
    if best < 0:
        return NO_SPLIT, -1, 0
    lane, last_bin = LANES - 1 - (best >> 16 & 0xFFFF), best & 0xFFFF
    return float(np.int32(best >> 32).view(np.float32)), lanes[lane], last_bin


@kernel(array("uint8", 2), INT, MATRIX, VECTOR, INT_MATRIX, INT, INT, INT, OUT_VECTOR)
def grow_forest(
    bins: Bins,
    bin_count: int,
    targets: Floats,
    weights: Floats,
    samples: Ints,
    tried: int,
    depth: int,
    seed: int,
    shares: Floats,
) -> None:
    """Grow a tree on each row of `samples`, and add each column's share of its gains to `shares`.

    No target may range over more than 1. A node tries `tried` columns, or more if none splits it.
    """
    (n, width), d = targets.shape, len(bins)
    columns, lanes = np.empty(d, np.int64), np.empty(LANES, np.int64)
    for j in range(d):
        columns[j] = j
    rows, drawn_weights = np.empty(n, np.int64), np.empty(n)
    centred, fitted = np.empty((n, width + 1)), np.empty((n, width))
    cells, sums = np.empty((width, n), np.int64), np.empty(bin_count * LANES, np.int64)
    squares = np.empty(len(sums), np.float32)
    split_columns, split_gains = np.empty(n, np.int64), np.empty(n)
    waiting = np.empty((n + 1, 3), np.int64)  # each node's start, stop and level

    for tree in range(len(samples)):
        size = _draw(samples[tree], weights, drawn_weights, rows)
        waiting[0, 0], waiting[0, 1], waiting[0, 2] = 0, size, 0
        pending, splits, gained = 1, 0, 1e-300
        while pending:
            pending -= 1
            start, stop, level = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2]
            node_rows = rows[start:stop]
            total = centre(node_rows, targets, drawn_weights, centred, fitted)
            varying = _pack(node_rows, centred, total, cells) if total else 0
            if not varying:
                continue

            best, chosen, threshold, turn = NO_SPLIT, -1, 0, 0
            while turn < tried or (chosen < 0 and turn < d):
                fresh = min(LANES, tried - turn) if turn < tried else 1
                for lane in range(LANES):  # spare lanes repeat the last column
                    if lane < fresh:
                        drawn = turn + np.int64(_random_below(d - turn, seed))
                        columns[turn], columns[drawn] = columns[drawn], columns[turn]
                        turn, seed = turn + 1, seed + 1
                    lanes[lane] = columns[turn - 1]
                gain, j, last_bin = _best_split(
                    bins, lanes, node_rows, cells[:varying], sums, squares
                )
                if gain > best:
                    best, chosen, threshold = gain, j, last_bin
            if chosen < 0:
                continue

            split_columns[splits], split_gains[splits] = chosen, best * total
            splits, gained = splits + 1, gained + best * total
            if level + 1 < depth:
                middle = start + partition(node_rows, bins[chosen], threshold)
                for first, last in ((start, middle), (middle, stop)):
                    waiting[pending, 0], waiting[pending, 1] = first, last
                    waiting[pending, 2] = level + 1
                    pending += 1
        for split in range(splits):
            shares[split_columns[split]] += split_gains[split] / gained
