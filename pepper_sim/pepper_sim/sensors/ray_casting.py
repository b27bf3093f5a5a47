"""Intersection of horizontal rays with solids. Every simulated sensor is built on this test."""

import math
from typing import Any

import numpy as np
from pepper_model.geometry.se2 import rotate_vector
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field, create_record_dtype

from pepper_sim.physics.primitives import Solid


class RayBundle(Record):
    """Rays `(x, y) + t * (dx, dy)` in the map frame. It has one ray unless `create_ray_bundle_field` sizes it.

    A ray is inside the most recently tested solid for `t_enter <= t <= t_exit`. For a miss, `t_enter` is infinite.
    """

    x: Array = array_field("f8", (1,))
    y: Array = array_field("f8", (1,))
    dx: Array = array_field("f8", (1,))
    dy: Array = array_field("f8", (1,))
    t_enter: Array = array_field("f8", (1,))
    t_exit: Array = array_field("f8", (1,))


def create_ray_bundle_field(ray_count: int) -> Any:  # noqa: ANN401
    """Declare a record field that is a `RayBundle` of `ray_count` rays."""
    field_names = RayBundle.get_dtype().names or ()
    return create_record_dtype(RayBundle, **dict.fromkeys(field_names, array_field("f8", (ray_count,))))


@kernel
def set_ray(rays: RayBundle, ray_index: int, x: float, y: float, direction: tuple[float, float]) -> None:
    """Set the origin and the direction of one ray. `direction` need not be a unit vector."""
    rays.x[ray_index] = x
    rays.y[ray_index] = y
    rays.dx[ray_index] = direction[0]
    rays.dy[ray_index] = direction[1]


@kernel
def intersect_rays(rays: RayBundle, solid: Solid) -> None:
    """Set `t_enter` and `t_exit` of every ray for the outline of `solid`."""
    intersect_ray_range(rays, solid, 0, len(rays.x))


@kernel
def intersect_ray_range(rays: RayBundle, solid: Solid, start_index: int, end_index: int) -> None:
    """Set `t_enter` and `t_exit` of the rays from `start_index` up to, but excluding, `end_index`."""
    # The loops vectorize because they have no branches, use unsigned counters and read the solid through locals.
    x = solid.x
    y = solid.y
    cos = solid.cos
    sin = solid.sin
    half_x = solid.half_x
    half_y = solid.half_y
    radius = solid.radius
    if radius > 0.0:
        for ray in range(np.uint64(start_index), np.uint64(end_index)):
            t_enter, t_exit = _compute_circle_span(rays.x[ray] - x, rays.y[ray] - y, rays.dx[ray], rays.dy[ray], radius)
            rays.t_enter[ray] = _clip_entry(t_enter, t_exit)
            rays.t_exit[ray] = t_exit
    else:
        for ray in range(np.uint64(start_index), np.uint64(end_index)):
            local_x, local_y = rotate_vector(rays.x[ray] - x, rays.y[ray] - y, cos, -sin)
            local_dx, local_dy = rotate_vector(rays.dx[ray], rays.dy[ray], cos, -sin)
            t_enter_x, t_exit_x = _compute_slab_span(local_x, local_dx, half_x)
            t_enter_y, t_exit_y = _compute_slab_span(local_y, local_dy, half_y)
            t_exit = min(t_exit_x, t_exit_y)
            rays.t_enter[ray] = _clip_entry(max(t_enter_x, t_enter_y), t_exit)
            rays.t_exit[ray] = t_exit


@kernel
def can_intersect_frustum(
    solid: Solid, x: float, y: float, cos: float, sin: float, half_fov_tan: float, max_forward_m: float
) -> bool:
    """Return False only if `solid` is entirely outside a sensor's horizontal field of view.

    The sensor is at (x, y) with the heading (cos, sin). In its frame, the field of view is
    `abs(left) < half_fov_tan * forward` and `forward < max_forward_m`.
    """
    forward_m, left_m = rotate_vector(solid.x - x, solid.y - y, cos, -sin)
    radius_m = solid.bounding_radius
    return forward_m - radius_m < max_forward_m and abs(left_m) - radius_m < half_fov_tan * (forward_m + radius_m)


@kernel
def _clip_entry(t_enter: float, t_exit: float) -> float:
    """Limit `t_enter` to the ray's origin. Return infinity if the span is empty or behind the origin."""
    return max(t_enter, 0.0) if t_exit > max(t_enter, 0.0) else math.inf


@kernel
def _compute_circle_span(x: float, y: float, dx: float, dy: float, radius: float) -> tuple[float, float]:
    """Return the interval of t inside a circle at the origin. Its ends are equal for a miss."""
    inverse_norm_squared = 1.0 / (dx * dx + dy * dy)
    t_closest = -(x * dx + y * dy) * inverse_norm_squared
    discriminant = t_closest * t_closest - (x * x + y * y - radius * radius) * inverse_norm_squared
    half_span = math.sqrt(max(discriminant, 0.0))
    return t_closest - half_span, t_closest + half_span


@kernel
def _compute_slab_span(origin: float, direction: float, half_width: float) -> tuple[float, float]:
    """Return the interval of t for which `abs(origin + t * direction) <= half_width`."""
    inverse_direction = 1.0 / (direction if abs(direction) > 1e-9 else 1e-9)
    t_center = -origin * inverse_direction
    half_span = half_width * abs(inverse_direction)
    return t_center - half_span, t_center + half_span
