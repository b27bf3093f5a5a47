"""Policy and detector training in PyTorch. Importing this package registers the Gymnasium environments."""

import gymnasium

for _environment_name, _task_name in {"Drive": "drive", "Reach": "reach", "PaperReach": "paper-reach"}.items():
    gymnasium.register(
        f"pepper/{_environment_name}-v0",
        "pepper_training.envs.gymnasium_env:SingleEnv",
        vector_entry_point="pepper_training.envs.gymnasium_env:BatchEnv",
        kwargs={"task": _task_name},
    )
gymnasium.register("pepper/Wander-v0", "pepper_training.envs.wander:WanderEnv")
