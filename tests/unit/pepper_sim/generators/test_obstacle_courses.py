import pytest
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_sim.generators.obstacle_courses import (
    OBSTACLE_KINDS,
    CourseLayout,
    create_partition,
    generate_obstacle_course,
)
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, is_goal_reachable


@pytest.fixture(scope="module")
def courses():
    return [generate_obstacle_course(seed) for seed in range(200_000, 200_200)]


def test_generate_obstacle_course_has_route_matches_the_geometry(courses):
    for course in courses:
        course.scene.validate_positions()
        radius_m = PASSABLE_RADIUS_M if course.has_route else BASE_RADIUS_M
        assert is_goal_reachable(course.scene, radius_m) == course.has_route


def test_generate_obstacle_course_covers_every_combination(courses):
    combinations = {(course.profile.kind, course.layout, course.has_route) for course in courses}
    assert combinations == {
        (kind, layout, has_route)
        for kind in OBSTACLE_KINDS
        for layout in CourseLayout
        for has_route in (True, False)
        if has_route or layout is not CourseLayout.OPEN
    }


@pytest.mark.parametrize(("is_cliff", "lower_m", "upper_m"), [(False, 0.03, 1.2), (True, 0.05, 3.0)])
def test_generate_obstacle_course_heights_are_distinct_and_span_their_range(courses, is_cliff, lower_m, upper_m):
    heights_m = [course.profile.height_m for course in courses if (course.profile.kind == "drop") == is_cliff]
    assert len(set(heights_m)) == len(heights_m)
    assert lower_m <= min(heights_m) < 1.5 * lower_m
    assert upper_m / 1.5 < max(heights_m) <= upper_m


def test_generate_obstacle_course_equal_seeds_give_equal_scenarios(courses):
    assert generate_obstacle_course(200_007).scene.scenario == courses[7].scene.scenario


def test_create_partition_overlapping_doors_form_one_opening():
    segments = create_partition(3.0, 0.1, 5.0, [(2.5, 1.0), (2.0, 1.0)], is_mapped=True)
    assert [(segment.pose[1], segment.size[1]) for segment in segments] == [(0.75, 1.5), (4.0, 2.0)]
