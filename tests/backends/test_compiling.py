import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

KERNEL = """
from raysel.kernels.jit import INT, kernel

@kernel(INT)
def plus(n):
    return n + {}

print(plus(1), sum(plus.stats.cache_hits.values()))
"""


def test_compiling_is_announced_only_when_numba_compiles(tmp_path):
    def run():
        ended = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
        answer, cache_hits = ended.stdout.split()
        assert ("Compiling" in ended.stderr) == (cache_hits == "0")
        return answer

    (path := tmp_path / "own_kernel.py").write_text(KERNEL.format(1))
    assert run() == "2"
    os.utime(path, (2**32, 2**32))  # the same text, installed again
    assert run() == "2"
