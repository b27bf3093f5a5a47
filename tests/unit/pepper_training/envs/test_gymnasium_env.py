from types import SimpleNamespace

import gymnasium
import numba
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pepper_sim.batch import cuda_entry
from pepper_training.envs.gymnasium_env import TASK_CLASSES, BatchEnv

ENV_IDS = ["pepper/Drive-v0", "pepper/Reach-v0", "pepper/PaperReach-v0", "pepper/Wander-v0"]


def collect_observations(thread_count):
    numba.set_num_threads(thread_count)
    env = BatchEnv("drive", 6)
    env.reset(seed=0)
    return [env.step(np.full((6, 3), 0.5))[0] for _ in range(40)]


def test_batch_env_observations_do_not_depend_on_the_thread_count():
    assert np.array_equal(collect_observations(1), collect_observations(numba.config.NUMBA_NUM_THREADS))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_registered_env_passes_the_gymnasium_checker(env_id):
    check_env(gymnasium.make(env_id).unwrapped)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_registered_vector_env_observations_stay_in_their_space(env_id):
    env = gymnasium.make_vec(env_id, num_envs=2)
    observations, _ = env.reset(seed=1)
    assert observations in env.observation_space
    env.action_space.seed(1)
    for _ in range(40):
        observations, *_ = env.step(env.action_space.sample())
        assert observations in env.observation_space


@pytest.mark.parametrize("task_name", ["drive", "reach"])
def test_task_step_compiles_for_cuda(task_name, monkeypatch):
    pytest.importorskip("numba_cuda", reason="needs the cuda extra")
    from numba import cuda

    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0)))
    task = TASK_CLASSES[task_name]()
    signature = (numba.from_dtype(task.dtype)[::1], numba.uint8[:, ::1], numba.uint8[:, ::1])
    ptx, _ = cuda.compile_ptx(cuda_entry(task.step), signature, cc=(9, 0))
    assert ".entry" in ptx
