from pepper_runtime.nodes.common.topic_names import UNGATED_GOAL_TOPIC
from support.launch_probe import evaluate_launch_file, get_node_parameters


def evaluate_pepper_launch(directory, environment=None):
    return evaluate_launch_file(directory, "pepper", environment, nao_ip="127.0.0.1", mode="wander")


def test_driver_numeric_password_stays_string(tmp_path):
    driver = evaluate_pepper_launch(tmp_path, {"NAO_PASSWORD": "0809"})["naoqi_driver"]
    assert get_node_parameters(driver)["password"] == "0809"


def test_driver_goal_topic_that_bypasses_gate_is_remapped(tmp_path):
    assert UNGATED_GOAL_TOPIC in dict(evaluate_pepper_launch(tmp_path)["naoqi_driver"]["remappings"])


def test_robot_link_by_default_requires_dead_man_and_keeps_arm_protection(tmp_path):
    parameters = get_node_parameters(evaluate_pepper_launch(tmp_path)["robot_link"])
    assert parameters["require_dead_man"] is True
    assert parameters["touch"] is False


def test_robot_link_exit_shuts_launch_down(tmp_path):
    assert evaluate_pepper_launch(tmp_path)["robot_link"]["on_exit"] == "handle_required_process_exit"
