"""Construction of triangle meshes and their export as OBJ text. Low triangle counts keep software rendering fast."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from pepper_model.description.urdf import format_numbers
from pepper_model.jit.record import Array
from scipy.spatial import Delaunay

from pepper_sim.physics.primitives import Solid, Solids, get_solid_pose

CLIFF_VERTEX_SPACING_M = 0.05  # Along the edge of a cliff, so that no floor triangle crosses that edge.

# Gazebo warns about a mesh without a material, although the world file sets every color.
MATERIAL_FILES = {"plain.mtl": "newmtl plain\n"}
_OBJ_HEADER = ("mtllib plain.mtl", "usemtl plain")
_OBJ_DECIMALS = 4

_CORNER_SIGNS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])  # Counterclockwise.


class Mesh(NamedTuple):
    """Vertices, shape (n, 3), and triangles of vertex indices, shape (m, 3), counterclockwise as seen from outside."""

    vertices: Array
    triangles: Array


class Ellipse(NamedTuple):
    """A horizontal cross-section at height `z`, centered on (x, y). The default radii reduce it to a point."""

    z: float
    radius_x: float = 0.0
    radius_y: float = 0.0
    x: float = 0.0
    y: float = 0.0


def merge_meshes(meshes: Iterable[Mesh]) -> Mesh:
    """Combine several meshes into one, without welding their vertices."""
    vertex_arrays = []
    triangle_arrays = []
    vertex_count = 0
    for mesh in meshes:
        vertex_arrays.append(mesh.vertices)
        triangle_arrays.append(mesh.triangles + vertex_count)
        vertex_count += len(mesh.vertices)
    return Mesh(np.vstack(vertex_arrays), np.vstack(triangle_arrays))


def create_loft(cross_sections: Sequence[Ellipse], side_count: int = 12) -> Mesh:
    """Return the surface through `cross_sections`, which are ordered from the bottom up."""
    z, radius_x, radius_y, x, y = np.array(cross_sections, float).T[..., None]
    angles_rad = np.arange(side_count) * math.tau / side_count
    coordinates = np.broadcast_arrays(x + radius_x * np.cos(angles_rad), y + radius_y * np.sin(angles_rad), z)
    indices = np.arange((len(cross_sections) - 1) * side_count).reshape(-1, side_count)
    next_indices = np.roll(indices, -1, axis=1)
    quads = np.stack([indices, next_indices, next_indices + side_count, indices + side_count], axis=-1)
    return Mesh(np.stack(coordinates, axis=-1).reshape(-1, 3), _split_quads(quads))


def create_box_mesh(solids: Solids) -> Mesh:
    """Return the sides and tops of box solids, in the map frame."""
    corners = np.array([_compute_corners(solid) for solid in solids])
    bottom = np.dstack([corners, np.repeat(solids["bottom"][:, None], 4, axis=1)])
    top = np.dstack([corners, np.repeat(solids["top"][:, None], 4, axis=1)])
    sides = np.stack([bottom, np.roll(bottom, -1, axis=1), np.roll(top, -1, axis=1), top], axis=2)
    vertices = np.concatenate([sides, top[:, None]], axis=1).reshape(-1, 3)
    return Mesh(vertices, _split_quads(np.arange(len(vertices))))


def create_floor_mesh(lower_corner: Array, upper_corner: Array, cliffs: Solids) -> Mesh:
    """Return a rectangular floor between two corners in the map frame, with a recess for each of `cliffs`."""
    outlines = [(lower_corner + upper_corner + _CORNER_SIGNS * (upper_corner - lower_corner)) / 2]
    recesses = []
    for index, cliff in enumerate(cliffs):
        corners = _compute_corners(cliff)
        step_count = math.ceil(2 * cliff.bounding_radius / CLIFF_VERTEX_SPACING_M)
        outlines.append(np.linspace(corners, np.roll(corners, -1, axis=0), step_count, endpoint=False).reshape(-1, 2))
        recess = create_box_mesh(cliffs[index : index + 1])
        recess.vertices[:, 2] = cliff.bottom - recess.vertices[:, 2]  # Mirroring also makes the faces point inward.
        recesses.append(recess)
    vertices_xy = np.vstack(outlines)
    triangles = Delaunay(vertices_xy).simplices
    for cliff in cliffs:
        centroids_local = get_solid_pose(cliff).to_local(vertices_xy[triangles].mean(axis=1))
        triangles = triangles[(np.abs(centroids_local) > (cliff.half_x, cliff.half_y)).any(axis=1)]
    return merge_meshes([Mesh(np.column_stack([vertices_xy, np.zeros(len(vertices_xy))]), triangles), *recesses])


def format_obj(mesh: Mesh) -> str:
    """Return `mesh` as Wavefront OBJ text. Each vertex normal is the area-weighted mean of its triangles' normals."""
    first, second, third = mesh.vertices[mesh.triangles.T]
    normals = np.zeros_like(mesh.vertices)
    np.add.at(normals, mesh.triangles.T, np.cross(second - first, third - first))
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    vertex_lines = [f"v {format_numbers(vertex)}" for vertex in mesh.vertices.round(_OBJ_DECIMALS).tolist()]
    normal_lines = [f"vn {format_numbers(normal)}" for normal in normals.round(_OBJ_DECIMALS).tolist()]
    face_lines = [f"f {i}//{i} {j}//{j} {k}//{k}" for i, j, k in (mesh.triangles + 1).tolist()]
    return "\n".join([*_OBJ_HEADER, *vertex_lines, *normal_lines, *face_lines, ""])


def _split_quads(quads: Array) -> Array:
    """Convert each group of four vertex indices to two triangles."""
    return quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _compute_corners(solid: Solid) -> Array:
    """Return the corners, shape (4, 2), of a box solid in the map frame."""
    return get_solid_pose(solid).to_parent(_CORNER_SIGNS * (solid.half_x, solid.half_y))
