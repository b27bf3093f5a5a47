"""The state that the leaves of one touch attempt share: the target, its tracking and the points around it."""

import math

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.jit.record import RecordArray
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M
from pepper_perception.people.limb_tracker import (
    ASSOCIATION_GATE_M,
    MAX_EXTRAPOLATION_S,
    MAX_STATIONARY_SPEED_MPS,
    LimbTrack,
)
from pepper_perception.people.voxel_grid import GRID_HEIGHT_M
from pepper_policies.safety.arm_shield import Capsule, concatenate_capsules, create_capsules

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection
from pepper_unfreeze_bt.blockers.person_registry import PersonRecord
from pepper_unfreeze_bt.geometry import compute_planar_distances
from pepper_unfreeze_bt.touch.base_placement import BasePlacement
from pepper_unfreeze_bt.touch.clearance_model import ClearanceModel
from pepper_unfreeze_bt.touch.point_filters import downsample_points, get_points_outside_person, remove_limb_points

# How far a limb may extend below and above the point to touch.
MAX_LIMB_LENGTH_BELOW_M = {"hand": 0.08, "arm": 0.3}
LIMB_LENGTH_ABOVE_M = 0.2

# Near the limb, obstacles come from the last frame. Farther away, they come from all frames, which covers body sway.
NEAR_LIMB_RADIUS_M = 0.15
NEAR_LIMB_CROP_RADIUS_M = NEAR_LIMB_RADIUS_M + 0.1
NEAR_LIMB_CROP_HALF_HEIGHT_M = 0.25

# The volume that the arm can enter, around the center of the base.
WORKSPACE_RADIUS_M = 0.75
WORKSPACE_MIN_HEIGHT_M = 0.4
WORKSPACE_MAX_HEIGHT_M = 1.3


class TouchAttempt:
    """Owns one attempt to touch a limb. Its attributes are valid once `start` has been called.

    Attributes:
        limb: The live track of the limb.
        clearances: The surroundings of the limb when it was selected.
        placement: The pose that the base approaches, and the arm to use.
        has_made_contact: Whether the attempt has been counted as a touch.
    """

    limb: LimbTrack
    clearances: ClearanceModel
    placement: BasePlacement
    has_made_contact: bool

    def start(
        self, person: PersonRecord, limb: LimbTrack, clearances: ClearanceModel, placement: BasePlacement
    ) -> None:
        """Start a new attempt at a limb of `person`."""
        self.limb = limb
        self.clearances = clearances
        self.placement = placement
        self.has_made_contact = False
        self._person = person
        self._initial_position_odom = limb.center_odom.copy()
        self._near_points_odom = np.empty((0, 3))
        self._workspace_points_odom = np.empty((0, 3))

    def set_placement(self, placement: BasePlacement) -> None:
        """Change the pose that the base approaches."""
        self.placement = placement

    def record_contact(self) -> None:
        """Count a touch of the person, at most once per attempt."""
        if not self.has_made_contact:
            self.has_made_contact = True
            self._person.touch_count += 1

    def track_limb(self, tick_input: TickInput, inspection: BlockerInspection) -> None:
        """Update the limb, the points next to it and the inspection from this tick's depth frame, if there is one."""
        limb = self.limb
        cloud = tick_input.create_point_cloud(limb.center_odom)
        if cloud is None:
            return
        inspection.update_presence(cloud)
        if limb.update_from_cloud(cloud, self._person.estimate.axis_odom) and not limb.is_extrapolated:
            near_points_odom = cloud.select_cylinder(
                limb.center_odom,
                NEAR_LIMB_CROP_RADIUS_M,
                limb.center_odom[2] - NEAR_LIMB_CROP_HALF_HEIGHT_M,
                limb.center_odom[2] + NEAR_LIMB_CROP_HALF_HEIGHT_M,
            )
            near_points_odom = downsample_points(near_points_odom)
            self._near_points_odom = remove_limb_points(near_points_odom, limb.limb_type, [limb.center_odom])
            limb.position_history_odom.append(limb.center_odom.copy())
        inspection.voxel_grid.add_points(cloud.points_odom)

    def can_continue(self, tick_input: TickInput, tracking_timeout_s: float) -> bool:
        """Return False if the limb is lost or has been withdrawn, or if touching has been disabled."""
        return (
            tick_input.time_s - self.limb.observed_at_s < tracking_timeout_s
            and tick_input.is_touch_allowed
            and math.dist(self.limb.center_odom, self._initial_position_odom) < ASSOCIATION_GATE_M
        )

    def compute_position_uncertainty_m(self, time_s: float) -> float:
        """Return how far the limb may have drifted since it was last measured in depth."""
        return MAX_STATIONARY_SPEED_MPS * min(time_s - self.limb.measured_at_s, MAX_EXTRAPOLATION_S)

    def store_workspace_points(self, tick_input: TickInput, inspection: BlockerInspection) -> None:
        """Keep all that has been observed within the arm's workspace, except the limb. The base must have stopped."""
        points_odom = inspection.voxel_grid.get_occupied_centers()
        is_in_workspace = (
            (compute_planar_distances(points_odom, tick_input.odom_pose.xy) < WORKSPACE_RADIUS_M)
            & (points_odom[:, 2] > WORKSPACE_MIN_HEIGHT_M)
            & (points_odom[:, 2] < WORKSPACE_MAX_HEIGHT_M)
        )
        limb_positions_odom = [*self.limb.position_history_odom, self.limb.center_odom]
        self._workspace_points_odom = remove_limb_points(
            points_odom[is_in_workspace], self.limb.limb_type, limb_positions_odom
        )

    def create_obstacle_capsules(
        self, tick_input: TickInput, local_map: LocalMap, limb_radius_m: float, is_touchable: bool, latency_s: float
    ) -> RecordArray[Capsule]:
        """Return the limb, its owner's body and everything else in the workspace, in the base frame.

        Args:
            tick_input: The input of this tick.
            local_map: Supplies the points that do not belong to the person.
            limb_radius_m: The radius of the limb, to which its possible movement is added.
            is_touchable: Whether the arm shield lets the arm make contact with the limb.
            latency_s: The time from an image until the joints respond to it.
        """
        limb = self.limb
        pose = tick_input.odom_pose
        limb_base = pose.to_local(limb.center_odom)
        limb_speed_mps = float(np.linalg.norm(limb.velocity_mps))
        movement_m = self.compute_position_uncertainty_m(tick_input.time_s) + 2 * latency_s * limb_speed_mps
        limb_capsule = create_capsules(
            limb_base[None],
            limb_base[2] - MAX_LIMB_LENGTH_BELOW_M[limb.limb_type],
            limb_base[2] + LIMB_LENGTH_ABOVE_M,
            limb_radius_m + movement_m,
            is_touchable,
        )
        is_far_from_limb = np.linalg.norm(self._workspace_points_odom - limb.center_odom, axis=1) > NEAR_LIMB_RADIUS_M
        body_base = pose.to_local(np.vstack([self._workspace_points_odom[is_far_from_limb], self._near_points_odom]))
        body_capsules = create_capsules(body_base, body_base[:, 2], body_base[:, 2])
        return concatenate_capsules(
            limb_capsule, body_capsules, self._create_background_capsules(tick_input, local_map)
        )

    def _create_background_capsules(self, tick_input: TickInput, local_map: LocalMap) -> RecordArray[Capsule]:
        """Extend each other point in the workspace down to the floor and, if it may be a person, to full height."""
        points_base = tick_input.odom_pose.to_local(get_points_outside_person(local_map, self._person.estimate))
        points_base = points_base[np.hypot(*points_base[:, :2].T) < WORKSPACE_RADIUS_M]
        tops_m = np.where(points_base[:, 2] > TALL_OBSTACLE_HEIGHT_M, GRID_HEIGHT_M, points_base[:, 2])
        return create_capsules(points_base, 0.0, tops_m)
