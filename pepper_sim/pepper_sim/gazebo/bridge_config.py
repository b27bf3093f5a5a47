"""The topics between Gazebo and the Gazebo driver node, and the `ros_gz_bridge` configuration for them."""

from typing import Any

CLOCK_TOPIC = "clock"
JOINT_STATE_TOPIC = "gazebo/joints"
CONTACTS_TOPIC = "gazebo/contacts"
DEPTH_TOPIC = "gazebo/depth/image"
LASER_TOPICS = tuple(f"gazebo/laser/{name}" for name in ("right", "front", "left"))
SONAR_TOPICS = tuple(f"gazebo/sonar/{name}" for name in ("front", "back"))
ROBOT_VELOCITY_TOPIC = "gazebo/robot_speeds"
ACTOR_POSITION_TOPIC = "gazebo/people_positions"

# The TF frame prefix of each color camera. Their images are bridged directly to naoqi_driver2's topic names.
COLOR_CAMERA_FRAMES = {"front": "CameraTop", "bottom": "CameraBottom"}

# The ROS message type and the Gazebo message type of each topic.
SENSOR_TOPIC_TYPES = {
    CLOCK_TOPIC: ("rosgraph_msgs/msg/Clock", "Clock"),
    JOINT_STATE_TOPIC: ("sensor_msgs/msg/JointState", "Model"),
    CONTACTS_TOPIC: ("ros_gz_interfaces/msg/Contacts", "Contacts"),
    DEPTH_TOPIC: ("sensor_msgs/msg/Image", "Image"),
    **dict.fromkeys((*LASER_TOPICS, *SONAR_TOPICS), ("sensor_msgs/msg/LaserScan", "LaserScan")),
}
COLOR_TOPIC_TYPES = {
    f"camera/{camera_name}/{topic}": (f"sensor_msgs/msg/{message_type}", message_type)
    for camera_name in COLOR_CAMERA_FRAMES
    for topic, message_type in (("image_raw", "Image"), ("camera_info", "CameraInfo"))
}
COMMAND_TOPIC_TYPES = dict.fromkeys(
    (ROBOT_VELOCITY_TOPIC, ACTOR_POSITION_TOPIC), ("actuator_msgs/msg/Actuators", "Actuators")
)


def build_bridge_config() -> list[dict[str, Any]]:
    """Return the entries of the bridge's YAML file.

    The color topics are lazy, so Gazebo renders them only while a ROS node subscribes. naoqi_driver2 does the same.
    """
    return [
        {
            "ros_topic_name": f"/{topic}" if topic == CLOCK_TOPIC else topic,
            "gz_topic_name": f"/{topic}",
            "ros_type_name": ros_type,
            "gz_type_name": f"gz.msgs.{gazebo_type}",
            "direction": "ROS_TO_GZ" if topic in COMMAND_TOPIC_TYPES else "GZ_TO_ROS",
            "lazy": topic in COLOR_TOPIC_TYPES,
        }
        for topic, (ros_type, gazebo_type) in (SENSOR_TOPIC_TYPES | COLOR_TOPIC_TYPES | COMMAND_TOPIC_TYPES).items()
    ]
