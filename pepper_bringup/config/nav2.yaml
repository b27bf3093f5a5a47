# Nav2 parameters for Pepper. Its `base_link` is the torso, so every base frame is `base_footprint`.

amcl:
  ros__parameters:
    base_frame_id: base_footprint
    scan_topic: scan
    robot_model_type: nav2_amcl::OmniMotionModel
    alpha1: 0.02
    alpha2: 0.02
    alpha3: 0.02
    alpha4: 0.01
    alpha5: 0.01
    max_beams: 360  # use every beam, because most beams of the merged scan are unobserved
    min_particles: 500
    max_particles: 2000
    sigma_hit: 0.06
    z_hit: 0.9
    z_rand: 0.1
    update_min_d: 0.1
    update_min_a: 0.15
    transform_tolerance: 1.0

bt_navigator:
  ros__parameters:
    robot_base_frame: base_footprint
    odom_topic: odom
    transform_tolerance: 0.5
    bt_loop_duration: 20
    default_server_timeout: 1000  # ms; a goal that is acknowledged later keeps running without a client
    default_cancel_timeout: 500
    wait_for_service_timeout: 120000  # ms; the navigator compiles its kernels on the first start
    action_server_result_timeout: 900.0
    plugin_lib_names: [pepper_unfreeze_bt_node, pepper_thin_path_bt_node]
    error_code_names: [compute_path_error_code, follow_path_error_code]

planner_server:
  ros__parameters:
    expected_planner_frequency: 1.0
    costmap_update_timeout: 2.0
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
      tolerance: 0.2  # m; a larger value would let a plan end in front of a person who blocks the last door
      allow_unknown: false  # otherwise the planner bypasses a blocked door through gaps in the mapped walls

behavior_server:
  ros__parameters:
    robot_base_frame: base_footprint
    transform_tolerance: 0.5
    cycle_frequency: 20.0  # Hz; the gate stops the base after 0.18 s without a command
    max_rotational_vel: 0.5
    min_rotational_vel: 0.2
    rotational_acc_lim: 0.75
    behavior_plugins: [unfreeze, spin, wait, backup]
    unfreeze: {plugin: "pepper_nav2_plugins::Unfreeze"}
    spin: {plugin: "nav2_behaviors::Spin"}
    wait: {plugin: "nav2_behaviors::Wait"}
    backup: {plugin: "nav2_behaviors::BackUp"}  # required by Nav2's default behavior trees

global_costmap:
  global_costmap:
    ros__parameters:
      robot_base_frame: base_footprint
      robot_radius: 0.28
      footprint_padding: 0.0
      transform_tolerance: 0.5
      initial_transform_timeout: 86400.0  # s; wait for the operator to set the initial pose
      update_frequency: 2.5
      publish_frequency: 1.0
      track_unknown_space: true
      plugins: [static_layer, obstacle_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -1.0  # m; negative, because the odometry frame tilts
        observation_sources: wipe points
        wipe:
          topic: /obstacles/wipe
          data_type: LaserScan
          marking: false
          clearing: true
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          raytrace_max_range: 4.5
        points:
          topic: /obstacles/unmapped  # mapped walls marked again a few centimeters off would close a door
          data_type: PointCloud2
          sensor_frame: base_footprint
          marking: true
          clearing: false
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_max_range: 4.6  # m; above raytrace_max_range, or walls would be cleared as the robot drives away
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 1.0
        cost_scaling_factor: 3.0

# The remaining sections apply only to controller:=mppi.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_footprint
      robot_radius: 0.28
      footprint_padding: 0.02
      transform_tolerance: 0.5
      initial_transform_timeout: 86400.0  # s; the driver may start late, and simulated time starts with a jump
      update_frequency: 5.0
      publish_frequency: 2.0
      rolling_window: true
      width: 5
      height: 5
      resolution: 0.04
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -1.0
        observation_sources: wipe points
        wipe:
          topic: /obstacles/wipe
          data_type: LaserScan
          marking: false
          clearing: true
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          raytrace_max_range: 4.5
        points:
          topic: /obstacles
          data_type: PointCloud2
          sensor_frame: base_footprint
          marking: true
          clearing: false
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_max_range: 4.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.8
        cost_scaling_factor: 4.0

controller_server:
  ros__parameters:
    controller_frequency: 20.0
    costmap_update_timeout: 1.0
    failure_tolerance: 1.0
    min_x_velocity_threshold: 0.001
    min_y_velocity_threshold: 0.001
    min_theta_velocity_threshold: 0.001
    progress_checker_plugins: [progress_checker]
    goal_checker_plugins: [goal_checker]
    controller_plugins: [FollowPath]
    progress_checker:
      plugin: nav2_controller::PoseProgressChecker
      required_movement_radius: 0.2
      required_movement_angle: 0.8
      movement_time_allowance: 10.0
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.1
      yaw_goal_tolerance: 0.2
    FollowPath:
      plugin: nav2_mppi_controller::MPPIController
      motion_model: Omni
      batch_size: 2000
      time_steps: 56
      model_dt: 0.05
      vx_max: 0.5
      vx_min: -0.05  # m/s; no sensor observes the floor behind the robot
      vy_max: 0.3
      wz_max: 0.5
      ax_max: 0.3
      ax_min: -0.3
      ay_max: 0.3
      ay_min: -0.3
      az_max: 0.75
      vx_std: 0.2
      vy_std: 0.15
      wz_std: 0.3
      prune_distance: 2.0
      transform_tolerance: 0.5
      critics: [ConstraintCritic, CostCritic, GoalCritic, GoalAngleCritic, PathAlignCritic, PathFollowCritic,
                PathAngleCritic, PreferForwardCritic]
      CostCritic: {cost_weight: 4.0, near_goal_distance: 0.5}
      GoalCritic: {cost_weight: 10.0, threshold_to_consider: 1.8}  # exceeds the horizon, because the base brakes slowly
      GoalAngleCritic: {cost_weight: 3.0, threshold_to_consider: 0.4}
      PathAlignCritic: {cost_weight: 10.0, offset_from_furthest: 12}
      PathFollowCritic: {cost_weight: 5.0, offset_from_furthest: 10, threshold_to_consider: 1.8}
      PathAngleCritic: {cost_weight: 4.0, offset_from_furthest: 10, max_angle_to_furthest: 0.5}
      PreferForwardCritic: {cost_weight: 5.0}
