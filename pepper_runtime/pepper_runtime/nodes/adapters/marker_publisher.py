"""Publishes RViz markers: the behavior state, the path, the blocker and the pedestrians."""

from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import Point, Vector3
from pepper_model.jit.record import Array
from pepper_model.robot.base import ROBOT_HEIGHT_M
from pepper_unfreeze_bt.status import BehaviorState
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.world_model import WorldModel

LIFETIME_S = 2
POINT_HEIGHT_M = 0.05
LABEL_HEIGHT_M = ROBOT_HEIGHT_M + 0.3
DRAWN_PATH_POINTS = slice(0, 60, 2)
NO_POINTS = np.empty((0, 2))


class _Style(NamedTuple):
    namespace: str
    marker_type: int
    size_m: float
    rgb: tuple[float, float, float]


_STATE_STYLE = _Style("state", Marker.TEXT_VIEW_FACING, 0.25, (1.0, 1.0, 1.0))
_PATH_STYLE = _Style("route", Marker.LINE_STRIP, 0.03, (0.1, 0.8, 0.3))
_BLOCKER_STYLE = _Style("blocker", Marker.SPHERE_LIST, 0.3, (0.9, 0.1, 0.1))
_PEDESTRIAN_STYLE = _Style("walkers", Marker.LINE_LIST, 0.08, (1.0, 0.6, 0.1))


class MarkerPublisher:
    """Publishes `markers`, only while the topic has subscribers."""

    def __init__(self, node: PepperNode[Any]) -> None:
        self._publisher = node.create_publisher(MarkerArray, "markers", 1)

    def publish_pedestrians(self, world_model: WorldModel, odom_frame: str) -> None:
        """Publish a line from each pedestrian to their predicted position after 1 s."""
        if self._publisher.get_subscription_count():
            self._publisher.publish(MarkerArray(markers=[_create_pedestrian_marker(world_model, odom_frame)]))

    def publish_navigation(self, stack: NavigationStack, state: BehaviorState, odom_frame: str) -> None:
        """Publish the state as a label above the robot, the path ahead, the blocker and the pedestrians."""
        if not self._publisher.get_subscription_count():
            return
        odom_pose = stack.readings.odom_pose
        label = _create_marker(_STATE_STYLE, NO_POINTS, odom_frame)
        label.action = Marker.ADD
        label.text = state.value
        label.pose.position = Point(x=odom_pose.x, y=odom_pose.y, z=LABEL_HEIGHT_M)
        plan = stack.plan
        path_odom = NO_POINTS if plan is None else plan.path_odom[DRAWN_PATH_POINTS]
        blockers_odom = NO_POINTS if plan is None or plan.blocker_odom is None else plan.blocker_odom[None]
        markers = [
            label,
            _create_marker(_PATH_STYLE, path_odom, odom_frame),
            _create_marker(_BLOCKER_STYLE, blockers_odom, odom_frame),
            _create_pedestrian_marker(stack.world_model, odom_frame),
        ]
        self._publisher.publish(MarkerArray(markers=markers))


def _create_pedestrian_marker(world_model: WorldModel, odom_frame: str) -> Marker:
    positions_base = world_model.egocentric_view.get_pedestrian_positions()
    predicted_positions_base = positions_base + world_model.egocentric_view.get_pedestrian_velocities()
    line_ends_base = np.stack([positions_base, predicted_positions_base], axis=1).reshape(-1, 2)
    line_ends_odom = world_model.static_map.alignment.pose_odom.to_parent(line_ends_base)
    return _create_marker(_PEDESTRIAN_STYLE, line_ends_odom, odom_frame)


def _create_marker(style: _Style, points_odom: Array, odom_frame: str) -> Marker:
    """Create a marker from points (n, 2). Without points, it deletes the previous marker of its namespace."""
    marker = Marker(ns=style.namespace, type=style.marker_type)
    marker.action = Marker.ADD if len(points_odom) else Marker.DELETE
    marker.header.frame_id = odom_frame
    marker.lifetime.sec = LIFETIME_S
    marker.scale = Vector3(x=style.size_m, y=style.size_m, z=style.size_m)
    red, green, blue = style.rgb
    marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
    marker.points = [Point(x=x, y=y, z=POINT_HEIGHT_M) for x, y in points_odom.tolist()]
    return marker
