"""Renders `report.html`, a self-contained page with the animation and the plots of one episode."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from pepper_model.robot.base import BASE_RADIUS_M

from pepper_sim.episodes.result import EpisodeResult
from pepper_sim.people.motion import get_body_solids
from pepper_sim.physics.primitives import Solids
from pepper_sim.reporting.animation import DECIMAL_PLACES
from pepper_sim.reporting.html import create_time_plots, encode_figure_uri, encode_image_uri, render_page
from pepper_sim.reporting.trace_recorder import TraceRecorder, TraceRow
from pepper_sim.scenarios.scene import Scene

VIEW_MARGIN_M = 2.5  # Around the robot's trajectory and its goal.
OBSTACLE_INTENSITY = 90
FREE_INTENSITY = 255
MAX_PLOTTED_SPEED_MPS = 0.55

# The fields of `Solid` that `templates/episode.js` reads.
_EXPORTED_SOLID_FIELDS = (
    *("x", "y", "cos", "sin", "half_x", "half_y", "radius", "bottom", "top"),
    *("forward", "left", "body_part", "surface_type"),
)


def render_episode_report(scene: Scene, result: EpisodeResult, recorder: TraceRecorder, is_gazebo: bool) -> str:
    """Return the report's HTML. `recorder` must have recorded an animation."""
    state_groups = itertools.groupby(recorder.rows, lambda row: row.state)
    return render_page(
        "report.html",
        title=Path(scene.source).stem,
        is_gazebo=is_gazebo,
        has_estimates="laser" in recorder.animation.frames[0],
        result=result,
        spans=[(state, next(rows).t) for state, rows in state_groups],
        plots=_render_plots(recorder.rows),
        run=_build_player_data(scene, result, recorder),
    )


def _build_player_data(scene: Scene, result: EpisodeResult, recorder: TraceRecorder) -> dict[str, Any]:
    """Return the object that the page's scripts read as `run`."""
    positions = np.array([(row.x, row.y) for row in recorder.rows] + [scene.goal])
    map_lower_corner, map_upper_corner = scene.map.bounds
    lower_corner = np.maximum(positions.min(axis=0) - VIEW_MARGIN_M, map_lower_corner)
    upper_corner = np.minimum(positions.max(axis=0) + VIEW_MARGIN_M, map_upper_corner)
    map_pixels = np.where(scene.map.cells, OBSTACLE_INTENSITY, FREE_INTENSITY).astype(np.uint8)
    return {
        "bounds": [*lower_corner, *upper_corner],
        "map": {
            "image": encode_image_uri(map_pixels, "png"),
            "origin": scene.map.origin,
            "resolution": scene.map.resolution_m,
        },
        "radius": BASE_RADIUS_M,
        "goal": scene.goal.tolist(),
        "furniture": _serialize_solids(scene.furniture),
        "bodies": [_serialize_solids(get_body_solids(person, scene.solids)) for person in scene.people],
        "speech": recorder.utterances,
        "touches": [touch.time_s for touch in result.touches],
        "period": recorder.animation.period_s,
        "frames": recorder.animation.frames,
    }


def _serialize_solids(solids: Solids) -> list[dict[str, float]]:
    return [{name: round(float(solid[name]), DECIMAL_PLACES) for name in _EXPORTED_SOLID_FIELDS} for solid in solids]


def _render_plots(rows: list[TraceRow]) -> str:
    """Return the data URI of the speed and clearance plots, shaded where the state is not `drive`."""
    times_s = [row.t for row in rows]
    figure, (speed_axes, clearance_axes) = create_time_plots("speed (m/s)", "clearance (m)")
    speed_axes.plot(times_s, [np.hypot(row.vx, row.vy) for row in rows], color="#1565c0")
    clearance_axes.plot(times_s, [row.clearance for row in rows], color="#2e7d32")
    speed_axes.set(ylim=(0, MAX_PLOTTED_SPEED_MPS))
    clearance_axes.set(ylim=(0, None))
    is_shaded = [row.state != "drive" for row in rows]
    for axes in (speed_axes, clearance_axes):
        axes.fill_between(times_s, 0, 1, is_shaded, color="#ffe9c7", transform=axes.get_xaxis_transform())
    return encode_figure_uri(figure)
