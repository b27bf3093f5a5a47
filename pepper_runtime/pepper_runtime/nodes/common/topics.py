"""The driver's topics, with the types and QoS that the nodes use. `pepper-nav doctor` checks a robot against these."""

from typing import NamedTuple

from geometry_msgs.msg import Twist
from naoqi_bridge_msgs.msg import Bumper, HandTouch, HeadTouch, JointAnglesWithSpeed
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image, JointState, LaserScan, Range
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from pepper_runtime.nodes.common.qos import create_best_effort_qos
from pepper_runtime.nodes.common.topic_names import COLOR_INFO_TOPIC, COLOR_TOPIC, DEPTH_INFO_TOPIC, DEPTH_TOPIC


class Topic(NamedTuple):
    """A topic's definition. It unpacks into the arguments of `subscribe`, `subscribe_polled` and `create_publisher`."""

    message_type: type
    name: str
    qos: QoSProfile


JOINT_STATES = Topic(JointState, "joint_states", create_best_effort_qos(1))
ODOMETRY = Topic(Odometry, "odom", create_best_effort_qos(1))
LASER = Topic(LaserScan, "laser", create_best_effort_qos(1))
SONARS = tuple(Topic(Range, f"sonar/{side}", create_best_effort_qos(1)) for side in ("front", "back"))
TF = Topic(TFMessage, "/tf", create_best_effort_qos(40))
TF_STATIC = Topic(TFMessage, "/tf_static", QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL))
# Images are reliable, because with best effort the loss of any one fragment discards the whole image.
DEPTH = Topic(Image, DEPTH_TOPIC, QoSProfile(depth=1))
DEPTH_INFO = Topic(CameraInfo, DEPTH_INFO_TOPIC, create_best_effort_qos(1))
COLOR = Topic(Image, COLOR_TOPIC, QoSProfile(depth=1))
COLOR_INFO = Topic(CameraInfo, COLOR_INFO_TOPIC, create_best_effort_qos(1))
BUMPER = Topic(Bumper, "bumper", QoSProfile(depth=10))
HEAD_TOUCH = Topic(HeadTouch, "head_touch", QoSProfile(depth=10))
HAND_TOUCH = Topic(HandTouch, "hand_touch", QoSProfile(depth=10))

VELOCITY = Topic(Twist, "cmd_vel", QoSProfile(depth=1))
JOINT_ANGLES = Topic(JointAnglesWithSpeed, "joint_angles", QoSProfile(depth=20))
SPEECH = Topic(String, "speech", QoSProfile(depth=10))
