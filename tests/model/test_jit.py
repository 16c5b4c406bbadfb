import subprocess
import sys

RUN = """
import slicebed, sys
slicebed.__path__.append(sys.argv[1])
from slicebed.outer import answer
print(answer(), sum(answer.stats.cache_hits.values()))
"""
OUTER = """
from slicebed.middle import helper
from slicebed.model.jit import kernel

@kernel
def answer():
    return helper()
"""
MIDDLE = """
from slicebed.constants import ANSWER
from slicebed.model.jit import subroutine

@subroutine
def helper():
    return ANSWER
"""


def test_a_cached_kernel_is_reused_until_anything_that_it_imports_changes(tmp_path):
    def answer_and_hits(constant):
        (tmp_path / "constants.py").write_text(f"ANSWER = {constant}")
        command = [sys.executable, "-B", "-c", RUN, tmp_path]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    (tmp_path / "outer.py").write_text(OUTER)
    (tmp_path / "middle.py").write_text(MIDDLE)
    assert answer_and_hits(1) == ["1", "0"]
    assert answer_and_hits(1) == ["1", "1"]
    assert answer_and_hits(2) == ["2", "0"]
