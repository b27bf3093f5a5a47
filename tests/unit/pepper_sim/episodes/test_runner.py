from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.episodes.runner import run_episode
from support.scenes import create_room_scene


def test_run_episode_goal_behind_a_mapped_wall_is_blocked_without_moving():
    scene = create_room_scene()
    scene.map.cells[:, 80:82] = True
    result = run_episode(scene, 0)
    assert result.outcome == EpisodeOutcome.BLOCKED
    assert result.path_m == 0.0


def test_run_episode_time_limit_ends_it_with_a_timeout():
    result = run_episode(create_room_scene(time_limit=3), 0)
    assert result.outcome == EpisodeOutcome.TIMEOUT
    assert result.time_s == 3.0


def test_run_episode_undetectable_obstacle_ends_it_with_a_collision():
    threshold = {"type": "box", "pose": (3, 3, 0), "size": (0.2, 6), "height": 0.02}
    result = run_episode(create_room_scene(obstacles=[threshold]), 0)
    assert result.outcome == EpisodeOutcome.COLLIDED
    assert result.min_clearance_m == 0.0


def test_run_episode_observer_is_called_in_every_step_including_the_last():
    times_s = []
    run_episode(create_room_scene(time_limit=0.3), 0, observer=lambda simulator, *_: times_s.append(simulator.time_s))
    assert times_s == [0.1, 0.2, 0.3]
