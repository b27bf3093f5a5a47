"""Each test runs in a new process, in which no other test has loaded a kernel."""

from support.subprocesses import run_python

# Prints whether the episode included a reach, and the kernels that a step compiled or loaded after the warm-up.
EPISODE_PROGRAM = """
import gc, numba
from pepper_runtime.kernel_warmup import warm_up_kernels
from pepper_runtime.options import StackOptions
from pepper_sim.episodes.runner import create_stack
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import DEMO_SCENARIO_PATH, Scene
from pepper_sim.simulator import Simulator
warm_up_kernels(StackOptions())
kernels = [item for item in gc.get_objects() if isinstance(item, numba.core.registry.CPUDispatcher)]
scene = Scene.from_file(DEMO_SCENARIO_PATH)
simulator = Simulator(scene, 0, SimulationParameters())
stack = create_stack(scene, StackOptions())
late_kernels = set()
states = set()
while "arrived" not in states and simulator.time_s < 150:
    readings = simulator.read_sensors()
    signature_counts = [len(kernel.overloads) for kernel in kernels]
    command = stack.step(readings)
    for kernel, signature_count in zip(kernels, signature_counts):
        if len(kernel.overloads) > signature_count:
            late_kernels.add(kernel.__name__)
    states.add(command.state)
    simulator.apply_command(command)
print("reach" in states, *sorted(late_kernels))
"""

# Prints the kernels that a Python function of a loaded module refers to, and that the warm-up has not called.
REFERENCES_PROGRAM = """
import ast, inspect, sys
from numba.extending import is_jitted
from pepper_runtime import control_loop, joint_command_scheduler
from pepper_runtime.kernel_warmup import warm_up_kernels
from pepper_runtime.options import StackOptions
warm_up_kernels(StackOptions())
cold_kernels = set()
for module in [module for name, module in sys.modules.items() if name.startswith("pepper_") and "." in name]:
    for function in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(function, ast.FunctionDef) and "kernel" not in map(ast.unparse, function.decorator_list):
            for name in {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}:
                value = getattr(module, name, None)
                if is_jitted(value) and not value.overloads:
                    cold_kernels.add(name)
print(*sorted(cold_kernels))
"""


def test_warm_up_kernels_whole_episode_compiles_nothing():
    assert run_python(EPISODE_PROGRAM) == ["True"]


def test_warm_up_kernels_covers_rarely_called_kernels():
    replay_only_kernels = ["move_window"]  # Called from Python only for a recording without depth.
    assert run_python(REFERENCES_PROGRAM) == replay_only_kernels
