"""Leaves that observe a blocker, to find out whether it is a person and whether they have left."""

import math

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.jit.record import Array
from pepper_perception.depth.depth_scan import TALL_OBSTACLE_HEIGHT_M
from py_trees.common import Status

from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.inspection import BODY_SPAN_M, InspectionConfig
from pepper_unfreeze_bt.blockers.inspector import BlockerInspector
from pepper_unfreeze_bt.blockers.walls import WALL_BLOCKER_TOLERANCE_M, is_wall
from pepper_unfreeze_bt.geometry import compute_planar_distances
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.state.path_state import PathState
from pepper_unfreeze_bt.status import BehaviorState


def has_enough_detections(detection_count: int, frame_count: int, is_timed_out: bool, config: InspectionConfig) -> bool:
    """Return whether `detection_count` frames with a hand or an arm, out of `frame_count`, identify a person."""
    if detection_count >= config.required_detection_count:
        return True
    return is_timed_out and detection_count >= max(config.min_detection_count, frame_count / 2)


class StartInspection(ActionLeaf):
    """Starts a new inspection of the blocker or, in a queue, of the person in front of them."""

    def __init__(
        self, tick: CurrentTick, path: PathState, freezes: FreezeHistory, interaction: InteractionState
    ) -> None:
        super().__init__(tick, BehaviorState.WAIT)
        self._path = path
        self._freezes = freezes
        self._interaction = interaction

    def update(self) -> Status:
        """Always succeed. While no path is open, plans now lead through this blocker."""
        neighbor_odom = self._freezes.current.queue_neighbor_odom
        if neighbor_odom is not None:
            self._freezes.set_position(neighbor_odom)
        self._interaction.start_inspection(self._freezes.current.position_odom)
        self._path.planner.cost_overrides.prefer_blocker(self._freezes.current.position_odom)
        return Status.SUCCESS


class WaitAndInspect(ActionLeaf):
    """Waits without speaking, and inspects the blocker meanwhile."""

    def __init__(self, tick: CurrentTick, inspector: BlockerInspector, duration_s: float) -> None:
        super().__init__(tick, BehaviorState.WAIT)
        self._inspector = inspector
        self._duration_s = duration_s

    def update(self) -> Status:
        """Succeed after `duration_s`."""
        self._inspector.inspect_blocker()
        return Status.RUNNING if self.elapsed_s < self._duration_s else Status.SUCCESS


class IdentifyPerson(ActionLeaf):
    """Inspects the blocker until it shows hands or arms in enough frames, or has the shape of an adult.

    The detector also reports limbs on furniture, so depth must show a body at the detections.
    Without a detector anything tall counts as a person, since asking an object is harmless and nothing is touched.
    """

    def __init__(
        self,
        tick: CurrentTick,
        inspector: BlockerInspector,
        local_map: LocalMap,
        freezes: FreezeHistory,
        interaction: InteractionState,
        config: InspectionConfig,
    ) -> None:
        super().__init__(tick, BehaviorState.LOOK)
        self._inspector = inspector
        self._local_map = local_map
        self._freezes = freezes
        self._interaction = interaction
        self._config = config

    def update(self) -> Status:
        """Succeed at a person. Fail at the timeout, and record the blocker as immovable unless it is a wall."""
        inspection = self._interaction.inspection
        if self.input.readings.detections is None:
            return self._record_result(self._is_tall_at(inspection.position_odom))
        if inspection.selected_person is not None:
            return self._record_result(has_found_person=True)
        is_timed_out = self.elapsed_s >= self._config.identification_timeout_s
        detections_odom = inspection.detection_positions_odom
        if has_enough_detections(len(detections_odom), inspection.frame_count, is_timed_out, self._config):
            position_odom = np.median(detections_odom, axis=0)
            if self._is_body_at(position_odom, is_timed_out):
                inspection.refocus(position_odom)
                return self._record_result(has_found_person=True)
        if self.elapsed_s > self._config.face_view_delay_s:
            inspection.request_face_view()
        self._inspector.inspect_blocker()
        if not is_timed_out:
            return Status.RUNNING
        if not is_wall(inspection.position_odom, inspection.points_odom, WALL_BLOCKER_TOLERANCE_M):
            self._interaction.add_immovable_blocker(inspection.position_odom, self.input.time_s)
        return self._record_result(has_found_person=False)

    def _is_body_at(self, position_odom: Array, is_timed_out: bool) -> bool:
        """Return whether something taller than a table has a hanging limb, a head, or persistent detections."""
        inspection = self._interaction.inspection
        has_head = any(math.dist(person.axis_odom, position_odom) < BODY_SPAN_M for person in inspection.persons or ())
        is_persistent = is_timed_out and len(inspection.detection_positions_odom) >= inspection.frame_count / 2
        return (bool(inspection.limbs) or has_head or is_persistent) and self._is_tall_at(position_odom)

    def _is_tall_at(self, position_odom: Array) -> bool:
        points_odom = self._local_map.get_confirmed_points()
        is_near = compute_planar_distances(points_odom, position_odom) < BODY_SPAN_M / 2
        return bool((is_near & (points_odom[:, 2] > TALL_OBSTACLE_HEIGHT_M)).any())

    def _record_result(self, has_found_person: bool) -> Status:
        self._freezes.record_inspection(has_found_person)
        return Status.SUCCESS if has_found_person else Status.FAILURE


class RequestFaceView(ActionLeaf):
    """Makes the head look at the blocker's face next, which also measures their height."""

    def __init__(self, tick: CurrentTick, interaction: InteractionState) -> None:
        super().__init__(tick, BehaviorState.ASK)
        self._interaction = interaction

    def update(self) -> Status:
        """Always succeed."""
        self._interaction.inspection.request_face_view()
        return Status.SUCCESS


class WaitForDeparture(ActionLeaf):
    """Stands still and scans the blocker. The tree preempts this leaf as soon as the path is clear."""

    def __init__(self, tick: CurrentTick, inspector: BlockerInspector, timeout_s: float) -> None:
        super().__init__(tick, BehaviorState.WAIT)
        self._inspector = inspector
        self._timeout_s = timeout_s

    def update(self) -> Status:
        """Fail after `timeout_s`."""
        self._inspector.track_presence()
        return Status.RUNNING if self.elapsed_s < self._timeout_s else Status.FAILURE


class RemoveDepartedPerson(ActionLeaf):
    """Removes the selected person from the local map once they have left, and replans.

    The sensors cannot clear those points from next to the person: the shoes were in a gap between the lasers, and the
    chest was in the camera's blind zone.
    """

    def __init__(self, tick: CurrentTick, local_map: LocalMap, path: PathState, interaction: InteractionState) -> None:
        super().__init__(tick, BehaviorState.WAIT)
        self._local_map = local_map
        self._path = path
        self._interaction = interaction

    def update(self) -> Status:
        """Always succeed, without any effect while the person is still there."""
        inspection = self._interaction.inspection
        if inspection.has_person_left():
            self._local_map.remove_points_where(inspection.mask_selected_person)
            self._path.planner.cost_overrides.handle_person_departure(inspection.position_odom)
            self._path.replan(self.input)
        return Status.SUCCESS


class ResetFreezeAfterDeparture(ActionLeaf):
    """Resets the freeze's counters once the selected person has left, since whoever is next has not been asked."""

    def __init__(self, tick: CurrentTick, freezes: FreezeHistory, interaction: InteractionState) -> None:
        super().__init__(tick, BehaviorState.WAIT)
        self._freezes = freezes
        self._interaction = interaction

    def update(self) -> Status:
        """Always succeed, without any effect while the person is still there."""
        if self._interaction.inspection.has_person_left():
            self._freezes.reset_for_next_person()
            self._interaction.child_survey.handle_person_departure(self.input.time_s)
        return Status.SUCCESS
