"""Train the reach policy with Stable-Baselines3's PPO, and export a model that pepper-nav can run.

python examples/train_with_sb3.py 1000000 reach.onnx
pepper-nav bench reach --reach-model reach.onnx
"""

import sys
from pathlib import Path

import gymnasium
from pepper_training.sb3 import Sb3Env, export_model
from stable_baselines3 import PPO

step_count = int(sys.argv[1])
model_path = Path(sys.argv[2])

env = Sb3Env(gymnasium.make_vec("pepper_training:pepper/Reach-v0", num_envs=64))
model = PPO("MlpPolicy", env, n_steps=48, batch_size=384, n_epochs=3, gamma=0.93, learning_rate=2e-3, seed=0)
model.learn(step_count)
export_model(model, env, model_path)
