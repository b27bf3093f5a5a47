"""Evaluates the selected person's limbs as touch targets. Nothing here changes any state."""

from dataclasses import dataclass

from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.planning.global_planner import GlobalPlanner
from pepper_perception.people.limb_tracker import LimbTrack

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection
from pepper_unfreeze_bt.config import ArmSelection
from pepper_unfreeze_bt.touch.base_placement import ARMS_BY_NAME, BasePlacement, BasePlacementStrategy
from pepper_unfreeze_bt.touch.clearance_model import ClearanceModel, build_clearance_model
from pepper_unfreeze_bt.touch.config import BasePlacementConfig, TouchConfig


@dataclass(frozen=True)
class TouchCandidate:
    """A limb, the height at which to touch it, and the base placement for that, which is None if there is none."""

    limb: LimbTrack
    touch_height_m: float
    clearances: ClearanceModel
    placement: BasePlacement | None


class TargetSelector:
    """Plans a base placement for each limb that may be touched, and selects the best."""

    def __init__(
        self,
        local_map: LocalMap,
        strategy: BasePlacementStrategy,
        arms: ArmSelection,
        touch_config: TouchConfig,
        placement_config: BasePlacementConfig,
    ) -> None:
        self._local_map = local_map
        self._strategy = strategy
        self._arms = ARMS_BY_NAME[arms]
        self._touch_config = touch_config
        self._placement_config = placement_config

    def evaluate_limbs(
        self, tick_input: TickInput, inspection: BlockerInspection, planner: GlobalPlanner
    ) -> list[TouchCandidate]:
        """Return a candidate for each hand and, unless a hand is sure to cost less, for each forearm.

        Forearms are left out for `forearm_delay_s` after the inspection, in which a hand may still be confirmed.
        """
        time_since_completion_s = tick_input.time_s - inspection.completion_time_s
        candidates: list[TouchCandidate] = []
        for limb in inspection.get_touchable_limbs(tick_input.time_s):
            if limb.limb_type == "arm" and (
                time_since_completion_s < self._touch_config.forearm_delay_s or self._has_low_cost_hand(candidates)
            ):
                break
            candidates.append(self._evaluate_limb(limb, tick_input, inspection, planner))
        return candidates

    def select_best_candidate(self, candidates: list[TouchCandidate]) -> TouchCandidate | None:
        """Return the candidate of lowest cost among those that have a placement."""
        return min(_filter_feasible(candidates), key=self._compute_cost, default=None)

    def _has_low_cost_hand(self, candidates: list[TouchCandidate]) -> bool:
        """Return whether a hand has a placement, and the best candidate costs less than any forearm's penalty."""
        feasible = _filter_feasible(candidates)
        has_hand = any(candidate.limb.limb_type == "hand" for candidate in feasible)
        return has_hand and min(map(self._compute_cost, feasible)) < self._touch_config.forearm_cost

    def _compute_cost(self, candidate: TouchCandidate) -> float:
        assert candidate.placement is not None
        limb_cost = self._touch_config.forearm_cost if candidate.limb.limb_type == "arm" else 0.0
        return candidate.placement.cost + limb_cost

    def _evaluate_limb(
        self, limb: LimbTrack, tick_input: TickInput, inspection: BlockerInspection, planner: GlobalPlanner
    ) -> TouchCandidate:
        person = inspection.selected_person
        assert person is not None
        touch_height_m = person.compute_touch_height(limb)
        target_odom = limb.center_odom.copy()
        target_odom[2] = touch_height_m
        clearances = build_clearance_model(
            tick_input,
            self._local_map,
            planner.get_unmapped_points(self._local_map),
            inspection,
            person,
            limb.limb_type,
            [*limb.position_history_odom, target_odom],
            self._placement_config,
        )
        placement = self._strategy.plan_placement(tick_input, clearances, target_odom, person.axis_odom, self._arms)
        return TouchCandidate(limb, touch_height_m, clearances, placement)


def _filter_feasible(candidates: list[TouchCandidate]) -> list[TouchCandidate]:
    return [candidate for candidate in candidates if candidate.placement is not None]
