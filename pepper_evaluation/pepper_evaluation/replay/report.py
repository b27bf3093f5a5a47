"""A replay's `report.html`: the local map, the images, and the replayed commands beside the recorded ones."""

import base64
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_localmap.mapping.observed_grid import OBSERVED_CELL_SIZE_M, OBSERVED_GRID_SIZE, ObservedGrid
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_perception.depth.depth_scan import MAX_DEPTH_RANGE_M
from pepper_sim.reporting.animation import Animation, create_estimate_frame, encode_centimeters
from pepper_sim.reporting.html import create_time_plots, encode_figure_uri, encode_image_uri, render_page

from pepper_evaluation.replay.player import Player
from pepper_evaluation.replay.recorded_outputs import DISPLAY_DURATION_S

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
DEPTH_THUMBNAIL_WIDTH_PX = 160
COLOR_THUMBNAIL_WIDTH_PX = 320
COLORMAP_RANGE_M = MAX_DEPTH_RANGE_M + 1.0
EVENT_COLOR = "#e53935"


class _VelocitySeries(NamedTuple):
    label: str
    color: str
    column_prefix: str  # Of its `vx`, `vy` and `wz` columns in the trace.


VELOCITY_SERIES = (
    _VelocitySeries("odometry", "#b0bec5", ""),
    _VelocitySeries("recorded command", "#ef6c00", "recorded_"),
    _VelocitySeries("replayed command", "#1565c0", "command_"),
)


def create_frame(player: Player, trace_row: dict[str, Any]) -> dict[str, Any]:
    """Return the current step as a frame of the animation, with the keys that replay.js reads."""
    world_model = player.stack.world_model
    local_map = world_model.local_map
    pose_odom = player.stack.readings.odom_pose
    return {
        **{name: round(value, 3) if isinstance(value, float) else value for name, value in trace_row.items()},
        **create_estimate_frame(pose_odom, player.stack),
        "virtual_obstacles": encode_centimeters(local_map.virtual_obstacles.get_points()[:, :2]),
        "pedestrian_segments": encode_centimeters(_compute_pedestrian_segments(world_model.egocentric_view, pose_odom)),
        "recorded_path": encode_centimeters(player.recorded.path_odom),
        "observed_grid": _encode_observed_grid(local_map.observed_grid) if "depth" in player.topics else None,
        "detections": player.recorded.get_detections(player.now_s),
        "depth_image": _encode_depth_image(player),
        "color_image": _encode_color_image(player),
    }


def render_report(player: Player, summary: dict[str, Any], animation: Animation) -> str:
    """Return the HTML of the report. `summary` is the content of result.json."""
    run = {
        "radius": BASE_RADIUS_M,
        "cell_size": OBSERVED_CELL_SIZE_M,
        "grid_size": OBSERVED_GRID_SIZE,
        "period": animation.period_s,
        "frames": animation.frames,
    }
    return render_page(
        "replay.html",
        TEMPLATE_DIRECTORY,
        title=player.bag.path.absolute().name,
        result=summary,
        spans=_list_timeline_entries(animation.frames, player.recorded.events),
        plots=_plot_velocities(animation.frames, [event["time_s"] for event in summary["events"]]),
        run=run,
    )


def _list_timeline_entries(frames: list[dict[str, Any]], events: list[tuple[float, str]]) -> list[tuple[str, float]]:
    """Return the label and the time of each change of the recorded state and of each event, in time order."""
    frames_by_state = groupby(frames, lambda frame: frame["recorded_state"])
    entries = [(state, next(state_frames)["t"]) for state, state_frames in frames_by_state if state]
    entries += [(text, time_s) for time_s, text in events]
    return sorted(entries, key=lambda entry: entry[1])


def _compute_pedestrian_segments(view: EgocentricView, pose_odom: Pose) -> Array:
    """Return each pedestrian's position and their position one second later, in the odometry frame. Shape (2n, 2)."""
    positions_base = view.get_pedestrian_positions()
    segments_base = np.column_stack([positions_base, positions_base + view.get_pedestrian_velocities()])
    return pose_odom.to_parent(segments_base.reshape(-1, 2))


def _encode_observed_grid(observed_grid: ObservedGrid) -> tuple[int, int, str]:
    """Return the first column and row of the window around the robot, and one bit per cell in row order, in base64."""
    first_column, first_row, cells = observed_grid.get_window()
    return first_column, first_row, base64.b64encode(np.packbits(cells).tobytes()).decode()


def _encode_depth_image(player: Player) -> str | None:
    """Return the last depth frame as a data URI, in which red is near, blue is far and black is invalid."""
    readings = player.last_depth_readings
    if readings is None or readings.depth_mm is None or player.now_s - readings.time_s >= DISPLAY_DURATION_S:
        return None
    depth_mm = _downsample_image(readings.depth_mm, DEPTH_THUMBNAIL_WIDTH_PX)
    proximity = 255 - cv2.convertScaleAbs(depth_mm, alpha=0.255 / COLORMAP_RANGE_M)
    bgr = cv2.applyColorMap(proximity, cv2.COLORMAP_TURBO)
    bgr[depth_mm == 0] = 0
    return encode_image_uri(bgr)


def _encode_color_image(player: Player) -> str | None:
    rgb = player.recorded.get_color_image(player.now_s)
    return None if rgb is None else encode_image_uri(_downsample_image(rgb, COLOR_THUMBNAIL_WIDTH_PX)[..., ::-1])


def _downsample_image(image: Array, min_width_px: int) -> Array:
    stride = max(image.shape[1] // min_width_px, 1)
    return image[::stride, ::stride]


def _plot_velocities(frames: list[dict[str, Any]], event_times_s: list[float]) -> str:
    """Return the plot of the speeds and the turn rates as a data URI. A series without data is omitted."""
    times_s = [frame["t"] for frame in frames]
    figure, (speed_axes, turn_axes) = create_time_plots("speed (m/s)", "turn (rad/s)")
    for label, color, prefix in VELOCITY_SERIES:
        vx, vy, wz = (np.array([frame[prefix + axis] for frame in frames], float) for axis in Twist._fields)
        if not np.isnan(vx).all():
            speed_axes.plot(times_s, np.hypot(vx, vy), color=color, label=label)
            turn_axes.plot(times_s, wz, color=color)
    speed_axes.vlines(event_times_s, 0, 1, EVENT_COLOR, "dotted", transform=speed_axes.get_xaxis_transform())
    figure.legend(loc="outside upper right", ncols=len(VELOCITY_SERIES), frameon=False)
    return encode_figure_uri(figure)
