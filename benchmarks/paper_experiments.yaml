# The collision-avoidance paper's experiments, with a sixth of DDPG's updates. target_rate is six times DDPG's, so that
# the target networks follow at the same rate per environment step.
steps_per_update: 6
target_rate: 0.006
validation_episodes: 25
compared_episodes: 0
