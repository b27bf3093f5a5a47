import hashlib
from pathlib import Path

import numpy as np
from pepper_perception.detection.annotations import AnnotatedImage
from pepper_policies.learned.wander import EXPERIMENT_INPUTS
from pepper_training.algorithms.dagger import Dagger
from pepper_training.config import WanderConfig
from pepper_training.migration import compute_feature_cache_key, from_stored_weights, to_stored_weights
from pepper_training.networks.actor_critic import RecurrentNetwork


def create_state_dict():
    return Dagger(RecurrentNetwork(EXPERIMENT_INPUTS[3], is_critic=False), WanderConfig()).state_dict()


def test_to_stored_weights_uses_the_keys_of_format_version_1():
    assert [key for key in to_stored_weights(create_state_dict()) if "bias" not in key] == [
        "actor.usual",
        "actor.senses.depth.layers.0.weight",
        "actor.senses.depth.layers.2.weight",
        "actor.senses.depth.layers.4.weight",
        "actor.senses.points.shared.0.weight",
        "actor.senses.points.shared.2.weight",
        "actor.senses.points.widest.weight",
        "actor.fusion.weight",
        "actor.speeds.0.weight",
        "actor.speeds.2.weight",
        "actor.speed_fusion.weight",
        "actor.lstm.weight_ih_l0",
        "actor.lstm.weight_hh_l0",
        "actor.before_last.weight",
        "actor.last.weight",
        "lanes.weight",
    ]


def test_from_stored_weights_inverts_to_stored_weights():
    state_dict = create_state_dict()
    assert list(from_stored_weights(to_stored_weights(state_dict))) == list(state_dict)


def test_compute_feature_cache_key_hashes_the_text_of_format_version_1():
    image = AnnotatedImage(Path("a.jpg"), boxes={"hand": [np.array([1, 2, 3, 4])]})
    text = b"([Photo(path=PosixPath('a.jpg'), people=[], unlabelled=[], boxes={'hand': [array([1, 2, 3, 4])]})], 5)"
    assert compute_feature_cache_key([image], 5) == hashlib.sha256(text).hexdigest()[:12]
