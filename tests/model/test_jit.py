import ast
import re
import signal
import subprocess
import sys

import pytest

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
FULL_DISK = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""
CTRL_C_IN_LLVM = """
import signal
from numba.core.codegen import CPUCodeLibrary
CPUCodeLibrary._object_compiled_hook = lambda *_: signal.raise_signal(signal.SIGINT)
"""
INTERRUPTED = """
import random, signal, sys, slicebed
workload = slicebed.draw_workload(preset=sys.argv[1], requests={"count": 150})
slicebed.place(workload)
signal.signal(signal.SIGALRM, signal.default_int_handler)
random.seed(0)
caught = 0
for _ in range(150):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.005, 0.02))
        for _ in range(20):
            slicebed.place(workload)
    except KeyboardInterrupt:
        caught += 1
print(caught)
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


def compile_after(preamble, folder):
    for name, source in (("outer", OUTER), ("middle", MIDDLE), ("constants", "ANSWER = 1")):
        (folder / f"{name}.py").write_text(source)
    command = [sys.executable, "-B", "-c", preamble + RUN, folder]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_kernel_runs_though_its_cache_cannot_be_written(tmp_path):
    done = compile_after(FULL_DISK, tmp_path)
    assert (done.stdout, done.stderr) == ("1 0\n", "")


def test_ctrl_c_during_compilation_is_not_lost(tmp_path):
    done = compile_after(CTRL_C_IN_LLVM, tmp_path)
    assert done.returncode == -signal.SIGINT
    assert "ignored" not in done.stderr


@pytest.mark.parametrize("preset", ["saddqn", "inds"])
def test_ctrl_c_in_any_kernel_comes_out_as_a_keyboard_interrupt(preset):
    command = [sys.executable, "-c", INTERRUPTED, preset]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "150\n"), done.stderr


def test_no_kernel_returns_a_named_tuple(root):
    trees = [
        ast.parse(path.read_bytes())
        for part in ("model", "agent")
        for path in (root / part).rglob("*.py")
    ]
    definitions = [node for tree in trees for node in tree.body]
    named = {
        node.name
        for node in definitions
        if isinstance(node, ast.ClassDef) and "NamedTuple" in map(ast.unparse, node.bases)
    }
    returned = {
        word
        for node in definitions
        if isinstance(node, ast.FunctionDef) and "kernel" in map(ast.unparse, node.decorator_list)
        for word in re.findall(r"\w+", ast.unparse(node.returns))
    }
    assert "Routes" in named
    assert "Floats" in returned
    assert not named & returned
