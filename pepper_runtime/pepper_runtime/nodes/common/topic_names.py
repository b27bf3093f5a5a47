"""Topic names that launch files need too. This module must import nothing outside the standard library."""

DEPTH_TOPIC = "camera/depth/image_raw"
DEPTH_INFO_TOPIC = "camera/depth/camera_info"
COLOR_TOPIC = "camera/front/image_raw"
COLOR_INFO_TOPIC = "camera/front/camera_info"
UNGATED_GOAL_TOPIC = "/move_base_simple/goal"  # the driver drives to a goal on this topic by itself, bypassing the gate

DETECTIONS_TOPIC = "detections"
DETECTION_REQUEST_TOPIC = "detections/wanted"
SUPERVISION_TOPIC = "supervision"
GATE_STATE_TOPIC = "gate/state"
LINK_STATE_TOPIC = "robot_link/state"

_D435_DEPTH_REMAPPINGS = [
    (DEPTH_TOPIC, "camera/camera/depth/image_rect_raw"),
    (DEPTH_INFO_TOPIC, "camera/camera/depth/camera_info"),
]
_D435_COLOR_REMAPPINGS = [
    (COLOR_TOPIC, "camera/camera/color/image_raw"),
    (COLOR_INFO_TOPIC, "camera/camera/color/camera_info"),
]
CAMERA_REMAPPINGS: dict[str, list[tuple[str, str]]] = {
    "stock": [],
    "d435": _D435_DEPTH_REMAPPINGS,
    "d435_rgbd": _D435_DEPTH_REMAPPINGS + _D435_COLOR_REMAPPINGS,
}
