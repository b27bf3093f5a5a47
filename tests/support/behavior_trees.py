"""Builds the state of the behavior trees without a simulator, so that a test can tick one leaf."""

from unittest.mock import create_autospec

import numpy as np
from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.point_buffer import CONFIRMED_HIT_COUNT, PointType
from pepper_localmap.planning.cost_overrides import CostOverrides
from pepper_localmap.planning.global_planner import GlobalPlanner, Plan
from pepper_localmap.planning.path_tracker import resample_path
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_perception.people.limb_tracker import LimbTrack
from pepper_perception.people.person_segmentation import PersonEstimate
from pepper_perception.people.touch_eligibility import TouchEligibilityConfig
from pepper_perception.readings import SensorReadings
from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.control.drive_controllers import PurePursuitController
from pepper_unfreeze_bt.touch.clearance_model import ClearanceModel
from pepper_unfreeze_bt.touch.config import BasePlacementConfig
from pepper_unfreeze_bt.touch.fixed_base_placement import FixedBasePlacement
from pepper_unfreeze_bt.tree_context import TreeContext
from scipy.spatial import KDTree


def create_view(obstacles_base=(), pedestrians_base=(), has_recent_pedestrians=False):
    view = EgocentricView.create()
    view.has_recent_pedestrians = has_recent_pedestrians
    view.obstacle_count = len(obstacles_base)
    view.point_count = len(obstacles_base)
    for index, (x, y) in enumerate(obstacles_base):
        view.x[index] = x
        view.y[index] = y
    view.pedestrian_count = len(pedestrians_base)
    for index, (x, y) in enumerate(pedestrians_base):
        view.pedestrians[index].x = x
        view.pedestrians[index].y = y
    return view


def create_tick_input(time_s=0.0, pose=IDENTITY_POSE, view=None, twist=ZERO_TWIST, reading_fields=None, **fields):
    """Return an input without a depth image, in which the base has only just stopped."""
    pose = Pose(*map(float, pose))
    readings = SensorReadings(time_s, pose, pose, twist, STAND_POSITIONS_RAD.copy(), **(reading_fields or {}))
    defaults = {"joint_positions": STAND_POSITIONS_RAD.copy(), "last_motion_time_s": time_s}
    return TickInput(readings, create_view() if view is None else view, **(defaults | fields))


def create_plan(blocker=None, has_clearance=False, end=(5.0, 0.0)):
    """Return a straight plan from the origin."""
    blocker_odom = None if blocker is None else np.array(blocker, float)
    return Plan(resample_path(np.array([(0.0, 0.0), end])), blocker_odom, has_clearance)


def create_person(x, y, height_m=1.75, is_standing=True):
    return PersonEstimate(np.array((x, y), float), height_m, is_standing, TouchEligibilityConfig())


def create_limb(x, y, z=0.8, limb_type="hand", time_s=0.0):
    """Return a confirmed track that was measured at `time_s`."""
    return LimbTrack(limb_type, np.array((x, y, z), float), time_s, detection_heights_m=[z] * 6, measured_at_s=time_s)


def create_column(x, y, height_m):
    """Return points from the floor up to `height_m`. Shape (n, 3)."""
    return np.array([(x, y, z) for z in np.linspace(0.05, height_m, 40)])


def create_clearance_model(**points_by_index):
    """Return a model in which only the named indexes have points."""
    dimensions = {"obstacles": 2, "unobserved": 2, "feet": 2, "bystanders": 2, "body": 3, "background": 2}
    indexes = {
        name: KDTree(np.array(points_by_index.get(name, ()), float).reshape(-1, dimension))
        for name, dimension in dimensions.items()
    }
    return ClearanceModel(BasePlacementConfig(), **indexes)


def create_mock_planner():
    """Return a planner that finds an open path, and records the calls to itself and to its cost overrides."""
    planner = create_autospec(GlobalPlanner, instance=True)
    planner.cost_overrides = create_autospec(CostOverrides, instance=True)
    planner.cost_overrides.get_required_clearance_m.return_value = 0.31
    planner.static_map = StaticMap()
    planner.goal_map = np.array((5.0, 0.0))
    planner.plan_path.return_value = create_plan()
    planner.get_goal_distance_m.return_value = 5.0
    planner.get_unmapped_points.return_value = np.empty((0, 3))
    planner.find_blocker_among.return_value = None
    return planner


def create_local_map(points_odom=()):
    """Return a map whose floor is all observed, with confirmed depth points (x, y, z)."""
    local_map = LocalMap.create()
    local_map.observed_grid.mark_all_observed(IDENTITY_POSE)
    add_confirmed_points(local_map, points_odom)
    return local_map


def add_confirmed_points(local_map, points_odom):
    points = local_map.depth_points
    for x, y, z in points_odom:
        index = points.count
        points.x[index] = x
        points.y[index] = y
        points.z[index] = z
        points.hit_count[index] = CONFIRMED_HIT_COUNT
        points.point_type[index] = PointType.DEPTH.value
        points.count = index + 1


class TreeHarness(TreeContext):
    """A tree context with a mock planner, and a tick in progress at time 0."""

    def __init__(self, **config_sections):
        config = BehaviorConfig.model_validate(config_sections)
        super().__init__(create_local_map(), config, PurePursuitController(), FixedBasePlacement())
        self.planner = create_mock_planner()
        self.path.reset(self.planner)
        self.start_tick()

    @property
    def request(self):
        return self.tick.request

    def start_tick(self, time_s=0.0, **input_fields):
        self.tick.start(create_tick_input(time_s, **input_fields))

    def run_tick(self, node, time_s=0.0, **input_fields):
        """Tick `node` once with a new input, and return its status."""
        self.start_tick(time_s, **input_fields)
        node.tick_once()
        return node.status

    def set_plan(self, plan):
        self.path.set_plan(plan, self.tick.input)

    def record_freezes(self, count=1, position=(1.0, 0.0), is_blocked=True):
        for _ in range(count):
            self.freezes.record_freeze(np.array(position, float), self.tick.input.time_s, is_blocked)

    def simulate_departure(self):
        """Make the current inspection report that its selected person has left."""
        self.interaction.inspection.has_person_left = lambda: True
