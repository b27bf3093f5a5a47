"""Builds each behavior tree without a robot, for display.

For example, `py_trees.display.unicode_tree(build_preview_tree("navigate"))` returns the navigation tree as text.
"""

from collections.abc import Callable

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_perception.laser.beams import LaserBeams
from pepper_policies.learned.wander import WanderPolicy
from py_trees.behaviour import Behaviour

from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.control.drive_controllers import PurePursuitController
from pepper_unfreeze_bt.reference_path import FollowPathGoal, ReferencePath
from pepper_unfreeze_bt.touch.fixed_base_placement import FixedBasePlacement
from pepper_unfreeze_bt.tree_context import TreeContext
from pepper_unfreeze_bt.trees import (
    build_follow_path_tree,
    build_idle_tree,
    build_navigation_tree,
    build_recovery_tree,
    build_wander_tree,
)


def _build_follow_path_preview(context: TreeContext) -> Behaviour:
    path = ReferencePath(np.array([(0.0, 0.0), (1.0, 0.0)]), final_heading_rad=0.0)
    return build_follow_path_tree(context, FollowPathGoal(path, xy_tolerance_m=0.1, yaw_tolerance_rad=0.1))


def _build_wander_preview(context: TreeContext) -> Behaviour:
    return build_wander_tree(context, WanderPolicy(), LaserBeams.create())


_BUILDERS: dict[str, Callable[[TreeContext], Behaviour]] = {
    "navigate": build_navigation_tree,
    "recover": build_recovery_tree,
    "follow": _build_follow_path_preview,
    "wander": _build_wander_preview,
    "idle": build_idle_tree,
}
TREE_NAMES = tuple(_BUILDERS)


def build_preview_tree(name: str, config: BehaviorConfig | None = None) -> Behaviour:
    """Return the root of a tree that has the same nodes as on the robot. It is not meant to be ticked.

    Args:
        name: One of `TREE_NAMES`.
        config: Only `touch_gesture.max_attempt_count` affects the structure: it is the number of touch subtrees.
    """
    if name not in _BUILDERS:
        raise ValueError(f"name is {name!r}; expected one of {', '.join(TREE_NAMES)}")
    context = TreeContext(LocalMap.create(), config or BehaviorConfig(), PurePursuitController(), FixedBasePlacement())
    return _BUILDERS[name](context)
