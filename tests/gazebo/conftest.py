import pytest
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_sim.gazebo.bridge_config import DEPTH_TOPIC
from pepper_sim.gazebo.simulator import GazeboSimulator
from support.gazebo_server import GazeboServer
from support.scenes import NOISE_FREE_PARAMETERS, create_gaze_positions


@pytest.fixture
def start_gazebo(tmp_path):
    """A function that starts Gazebo on a scene, without sensor noise, and returns the `GazeboServer`."""
    servers = []

    def start_server(scene, camera_name="stock"):
        server = GazeboServer(GazeboSimulator(scene, 0, DEPTH_CAMERAS[camera_name], NOISE_FREE_PARAMETERS), tmp_path)
        servers.append(server)
        server.wait_for_message(DEPTH_TOPIC)
        server.move_joints(create_gaze_positions(pitch=0.0))  # This confirms that Gazebo receives commands.
        return server

    yield start_server
    for server in servers:
        server.close()
