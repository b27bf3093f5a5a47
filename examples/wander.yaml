# The training settings of the default wander policy: pepper-nav train wander --settings examples/wander.yaml
method: imitation
steps: 100000
episode_steps: 100
exploration: 0.1
points: 96
traces: 12
trace_steps: 12
steps_per_update: 8
actor_learning_rate: 0.001
validate_every: 50000
validation_episodes: 20
compared_episodes: 0
