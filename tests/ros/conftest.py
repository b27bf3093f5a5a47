"""Fixtures of the ROS tests."""

import os
from itertools import cycle

import pytest
import rclpy
from fake_naoqi import FakeNaoqi
from harness import OPEN_ROOM, RosHarness
from pepper_bringup.environment import get_process_environment

os.environ.update(get_process_environment("simulator"))
WORKER_INDEX = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
WORKER_COUNT = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
DOMAIN_IDS = cycle(range(1 + WORKER_INDEX, 230, WORKER_COUNT))


@pytest.fixture(autouse=True)
def ros_context():
    """Give each test its own ROS domain, which isolates it from other workers and from earlier tests."""
    os.environ["ROS_DOMAIN_ID"] = str(next(DOMAIN_IDS))
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def naoqi():
    fake_naoqi = FakeNaoqi()
    yield fake_naoqi
    fake_naoqi.session.close()


@pytest.fixture
def create_harness(tmp_path):
    """A factory of harnesses. After the test, their processes are killed and their logs printed."""
    harnesses = []

    def create(scenario=OPEN_ROOM, **simulator_parameters):
        harnesses.append(RosHarness(tmp_path, scenario, **simulator_parameters))
        return harnesses[-1]

    yield create
    for harness in harnesses:
        harness.close()
        print(*map(harness.read_log, harness.processes), sep="\n")


@pytest.fixture
def harness(create_harness):
    """A harness whose gate and navigator are ready to drive, in a long empty room."""
    return create_harness().start_stack()
