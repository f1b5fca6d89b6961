"""Small seeded tables."""

import numpy as np
import pandas as pd


def planted(n=80, d=24, seed=0, effect=1.5):
    """Correlated columns on many scales; the first three differ between the classes."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n) % 5 < 2).astype(int)
    X = random.normal(size=(n, d)) + 0.6 * random.normal(size=(n, 3)) @ random.normal(size=(3, d))
    X[:, :3] += effect * y[:, None] * X[:, :3].std(axis=0)
    return X * 10 ** random.uniform(-2, 3, d) + random.normal(size=d), y


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def frame(n=80, d=24, seed=0, effect=1.5):
    X, y = planted(n, d, seed, effect)
    table = pd.DataFrame(X, columns=[f"f{j}" for j in range(d)])
    table.insert(0, "ID", [f"secret{i:03}" for i in range(n)])
    return table.assign(outcome=np.where(y, "sick", "healthy"))
