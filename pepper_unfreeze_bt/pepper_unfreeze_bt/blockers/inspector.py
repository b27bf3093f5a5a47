"""Feeds camera frames to the current inspection, and applies its result to the planner."""

import math

from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.robot.joints import HEAD_PITCH
from pepper_perception.people.person_segmentation import PersonEstimate

from pepper_unfreeze_bt.blackboard import CurrentTick
from pepper_unfreeze_bt.blockers.person_selection import (
    SelectionInput,
    find_eligible_persons,
    select_blocking_person,
    select_person_at,
)
from pepper_unfreeze_bt.blockers.walls import is_wall
from pepper_unfreeze_bt.control.head_controller import HeadController
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory
from pepper_unfreeze_bt.state.interaction_state import InteractionState
from pepper_unfreeze_bt.state.path_state import PathState


class BlockerInspector:
    """The two ways in which leaves observe the blocker of the current freeze."""

    def __init__(
        self,
        tick: CurrentTick,
        head: HeadController,
        local_map: LocalMap,
        path: PathState,
        freezes: FreezeHistory,
        interaction: InteractionState,
    ) -> None:
        self._tick = tick
        self._head = head
        self._local_map = local_map
        self._path = path
        self._freezes = freezes
        self._interaction = interaction

    def inspect_blocker(self) -> None:
        """Add this tick's frame to the inspection, select a person if that completes it, and request the next view."""
        tick_input = self._tick.input
        inspection = self._interaction.inspection
        cloud = tick_input.create_point_cloud(inspection.position_odom)
        if cloud is not None:
            was_complete = inspection.is_complete()
            inspection.add_frame(cloud, tick_input.readings.joint_positions[HEAD_PITCH])
            if inspection.is_complete() and not was_complete:
                self._select_person()
        yaw_rad = tick_input.compute_bearing_rad(inspection.position_odom)
        self._head.set_target(yaw_rad, inspection.compute_head_pitch_rad())
        self._tick.request.needs_detections = True

    def track_presence(self) -> None:
        """Check whether the selected person is still there, and scan the position of the freeze."""
        inspection = self._interaction.inspection
        if inspection.selected_person is not None:
            cloud = self._tick.input.create_point_cloud(inspection.position_odom)
            if cloud is not None:
                inspection.update_presence(cloud)
        self._head.scan_blocker(self._freezes.current.position_odom)

    def _select_person(self) -> None:
        """Make the blocking person, if there is one, the subject of the inspection, the freeze and the planner."""
        person = self._find_blocking_person()
        if person is None:
            return
        self._interaction.inspection.select_person(person)
        self._freezes.set_position(person.axis_odom)
        self._path.planner.cost_overrides.prefer_blocker(person.axis_odom)
        self._path.planner.cost_overrides.set_person_position(person.axis_odom)

    def _find_blocking_person(self) -> PersonEstimate | None:
        """Apply the selection rules. If the plan's blocker is an unmapped wall, first replan through a person."""
        scene = self._create_selection_input()
        if scene is None:
            return None
        persons = find_eligible_persons(scene)
        if not persons:
            return None
        if self._freezes.current.queue_neighbor_odom is not None:
            return select_person_at(persons, scene.inspection.position_odom)
        if is_wall(scene.blocker_odom, scene.inspection.points_odom):
            wall_odom = scene.blocker_odom
            nearest_person = min(persons, key=lambda person: math.dist(person.axis_odom, wall_odom))
            self._path.planner.cost_overrides.prefer_blocker(nearest_person.axis_odom)
            self._path.replan(self._tick.input)
            scene = self._create_selection_input()
        return None if scene is None else select_blocking_person(persons, scene)

    def _create_selection_input(self) -> SelectionInput | None:
        """Return None unless there is a blocked plan."""
        plan = self._path.plan
        if plan is None or plan.blocker_odom is None:
            return None
        return SelectionInput(
            tick_input=self._tick.input,
            inspection=self._interaction.inspection,
            planner=self._path.planner,
            path_odom=plan.path_odom,
            blocker_odom=plan.blocker_odom,
            freeze_position_odom=self._freezes.current.position_odom,
            immovable_positions_odom=self._interaction.immovable_positions_odom,
            obstacle_points_odom=self._local_map.get_confirmed_points()[:, :2],
        )
