controller_server:
  ros__parameters:
    FollowPath:
      plugin: dwb_core::DWBLocalPlanner
      min_vel_x: 0.0
      max_vel_x: 0.5
      min_vel_y: 0.0  # lateral motion cut corners, and caused more collisions than it avoided
      max_vel_y: 0.0
      max_vel_theta: 0.5
      max_speed_xy: 0.5
      acc_lim_x: 0.3
      acc_lim_y: 0.3
      acc_lim_theta: 0.75
      decel_lim_x: -0.3
      decel_lim_y: -0.3
      decel_lim_theta: -0.75
      vx_samples: 10
      vy_samples: 1
      vtheta_samples: 25
      sim_time: 2.0
      linear_granularity: 0.05
      angular_granularity: 0.1
      forward_prune_distance: 1.2
      publish_evaluation: false
      publish_global_plan: false
      publish_transformed_plan: false
      publish_local_plan: false
      publish_trajectories: false
      critics: [BaseObstacle, PathAlign, GoalAlign, PathDist, GoalDist]
      BaseObstacle: {scale: 0.06}
      PathAlign: {scale: 32.0, forward_point_distance: 0.1}
      GoalAlign: {scale: 24.0, forward_point_distance: 0.1}
      PathDist: {scale: 32.0}
      GoalDist: {scale: 24.0}
