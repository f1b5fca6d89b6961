"""How many of five planted blocks five features cover: python jobs/benchmarks/blocks.py"""

import numpy as np

from raysel.selectors import Lasso, StableSignature


def covered(selector, correlation, seed):
    """150 rows, and 50 blocks of ten features in shuffled order. Blocks 0 to 4 carry the signal."""
    random = np.random.default_rng([1, seed])
    block, hidden = random.permutation(np.arange(500) // 10), random.normal(size=(150, 50))
    noise = random.normal(size=(150, 500))
    X = correlation**0.5 * hidden[:, block] + (1 - correlation) ** 0.5 * noise
    y = hidden[:, :5].sum(axis=1) + random.logistic(size=150) > 0
    return len({*block[selector.fit(X, y).get_support()]} & {*range(5)})


if __name__ == "__main__":
    for correlation in (0.5, 0.7, 0.85, 0.95):
        for selector in (Lasso(5), StableSignature(5)):
            mean = np.mean([covered(selector, correlation, seed) for seed in range(300)])
            print(f"correlation {correlation:<5} {type(selector).__name__:<17} {mean:.2f}")
