controller_server:
  ros__parameters:
    FollowPath:
      plugin: nav2_mppi_controller::MPPIController
      motion_model: Omni
      batch_size: 2000
      time_steps: 30
      model_dt: 0.1
      open_loop: true  # the measured velocity lags the command, and would limit the acceleration
      vx_max: 0.5
      vx_min: -0.05  # no sensor covers the rear
      vy_max: 0.1  # at a higher limit, it moves laterally into tables that the camera has not observed
      wz_max: 0.5
      ax_max: 0.3
      ax_min: -0.3
      ay_max: 0.3
      ay_min: -0.3
      az_max: 0.75
      vx_std: 0.2
      vy_std: 0.08
      wz_std: 0.4
      prune_distance: 2.4
      critics: [ConstraintCritic, CostCritic, GoalCritic, PathAlignCritic, PathFollowCritic, PathAngleCritic,
                PreferForwardCritic]
      CostCritic: {cost_weight: 6.0, near_goal_distance: 0.5, trajectory_point_step: 1}
      GoalCritic: {cost_weight: 10.0, threshold_to_consider: 1.4}
      PathAlignCritic: {cost_weight: 10.0, offset_from_furthest: 12}
      PathFollowCritic: {cost_weight: 8.0, offset_from_furthest: 10, threshold_to_consider: 1.4}
      PathAngleCritic: {cost_weight: 8.0, offset_from_furthest: 4, max_angle_to_furthest: 0.25}
      PreferForwardCritic: {cost_weight: 5.0}
