from xml.etree import ElementTree

import pytest
import yaml
from pepper_cli.main import app
from pepper_model.robot.joints import JOINTS
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_sim.gazebo.bridge_config import ACTOR_POSITION_TOPIC
from pepper_sim.gazebo.simulator import GazeboSimulator
from pepper_sim.gazebo.world_export import WORLD_FILE_NAME, write_world
from pepper_sim.scenarios.scene import BUILTIN_SCENARIO_NAMES
from support.scenes import create_room_scene
from typer.testing import CliRunner


def export_world(simulator, output_directory):
    write_world(simulator, output_directory)
    return ElementTree.parse(output_directory / WORLD_FILE_NAME)


@pytest.mark.parametrize("scenario_name", BUILTIN_SCENARIO_NAMES)
def test_world_builtin_scenario_is_self_contained_with_pepper_joint_limits(scenario_name, tmp_path):
    assert CliRunner().invoke(app, ["world", scenario_name, "--out", str(tmp_path)]).exit_code == 0
    world = ElementTree.parse(tmp_path / "world.sdf")
    for uri in world.iter("uri"):
        assert (tmp_path / uri.text).is_file()
    for joint in JOINTS:
        limit = world.find(f".//model[@name='pepper']/joint[@name='{joint.name}']/axis/limit")
        assert float(limit.findtext("lower")) == pytest.approx(joint.lower_limit_rad - joint.stand_position_rad)
        assert float(limit.findtext("upper")) == pytest.approx(joint.upper_limit_rad - joint.stand_position_rad)
        assert float(limit.findtext("effort")) == pytest.approx(joint.max_torque_nm)
    bridged_topics = {entry["gz_topic_name"] for entry in yaml.safe_load((tmp_path / "bridge.yaml").read_text())}
    assert {topic.text for topic in world.iter("topic")} <= bridged_topics


def test_world_missing_scenario_is_named_and_nothing_is_written(tmp_path):
    result = CliRunner().invoke(app, ["world", "pary", "--out", str(tmp_path / "out")])
    assert result.exit_code == 2
    assert "pary: cannot be read" in result.output
    assert not (tmp_path / "out").exists()


def test_write_world_actor_controllers_cover_every_entry_of_position_command(tmp_path):
    people = [{"pose": (4, 4, 0)}, {"path": [(5, 1), (5, 5)]}, {"pose": (1, 5, 0), "lying": True}]
    simulator = GazeboSimulator(create_room_scene(people=people), 0, DEPTH_CAMERAS["stock"])
    plugins = export_world(simulator, tmp_path).iterfind(f".//plugin[topic='/{ACTOR_POSITION_TOPIC}']")
    indices = sorted(int(plugin.findtext("actuator_number")) for plugin in plugins)
    assert indices == list(range(7 + 9 + 3))
    assert len(simulator.get_actor_joint_positions()) == len(indices)


@pytest.mark.parametrize(("camera_name", "expected_color_pitch_rad"), [("stock", 0.0), ("d435_rgbd", 0.05)])
def test_write_world_pitch_error_tilts_only_integrated_color_camera(camera_name, expected_color_pitch_rad, tmp_path):
    simulator = GazeboSimulator(create_room_scene(), 0, DEPTH_CAMERAS[camera_name])
    simulator.robot.camera_pitch_error_rad = 0.05
    world = export_world(simulator, tmp_path)
    assert float(world.findtext(".//sensor[@name='depth']/pose").split()[4]) == 0.05
    assert float(world.findtext(".//sensor[@name='front']/pose").split()[4]) == expected_color_pitch_rad
