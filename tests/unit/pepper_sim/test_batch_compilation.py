import os
import sys

from support.subprocesses import run_python

# Prints, for each step kernel, the sum of the counters and the number of cache misses of its parallel loop.
STEP_MODULE = """
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record
from pepper_sim.batch import Batch, _compile_parallel_loop

class Counter(Record):
    count: int

@kernel
def increment(counter):
    counter.count += 1

@kernel
def decrement(counter):
    counter.count -= 1

for step in (increment, decrement):
    batch = Batch(Counter.get_dtype(), 3, step)
    batch.step()
    print(batch.records["count"].sum(), len(_compile_parallel_loop(step).stats.cache_misses))
"""


def test_batch_each_step_kernel_is_compiled_once(tmp_path):
    (tmp_path / "steps.py").write_text(STEP_MODULE)
    environment = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert run_python("import steps", **environment) == ["3", "1", "-3", "1"]
    assert run_python("import steps", **environment) == ["3", "0", "-3", "0"]
