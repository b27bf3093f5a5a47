"""QoS profiles that several nodes use."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def create_best_effort_qos(depth: int) -> QoSProfile:
    """Return a subscription profile that matches any publisher and costs that publisher no acknowledgments."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
