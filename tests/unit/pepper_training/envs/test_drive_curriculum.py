import numpy as np
from pepper_training.envs.drive_curriculum import Curriculum, SceneKey

DIFFICULTY = 0.2


def test_sample_scene_key_failed_scene_is_sometimes_replayed():
    curriculum = Curriculum(np.random.default_rng(0))
    for _ in range(80):
        curriculum.sample_scene_key(DIFFICULTY)
    failed_key = SceneKey(7, DIFFICULTY)
    curriculum.failed_scenes.append(failed_key)
    sampled_keys = [curriculum.sample_scene_key(DIFFICULTY) for _ in range(120)]
    assert 3 < sampled_keys.count(failed_key) < 30


def test_get_scene_depends_only_on_the_key():
    key = SceneKey(7, DIFFICULTY)
    first = Curriculum(np.random.default_rng(0)).get_scene(key)
    second = Curriculum(np.random.default_rng(1)).get_scene(key)
    assert first.scene.scenario == second.scene.scenario
