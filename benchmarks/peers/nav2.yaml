# The parameters of both peers. Every loop runs at the simulator's 10 Hz, which is also the rate of the sensors.

bt_navigator:
  ros__parameters:
    robot_base_frame: base_footprint
    navigators: [navigate_to_pose]
    navigate_to_pose: {plugin: "nav2_bt_navigator::NavigateToPoseNavigator"}
    bt_loop_duration: 100
    default_server_timeout: 10000
    default_cancel_timeout: 2000
    wait_for_service_timeout: 120000
    error_code_names: [compute_path_error_code, follow_path_error_code]

behavior_server:
  ros__parameters:
    robot_base_frame: base_footprint
    cycle_frequency: 10.0
    max_rotational_vel: 0.5
    min_rotational_vel: 0.2
    rotational_acc_lim: 0.5
    behavior_plugins: [spin, wait, backup]
    spin: {plugin: "nav2_behaviors::Spin"}
    wait: {plugin: "nav2_behaviors::Wait"}
    backup: {plugin: "nav2_behaviors::BackUp"}

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_footprint
      robot_radius: 0.28
      footprint_padding: 0.04
      update_frequency: 10.0
      publish_frequency: 1.0
      rolling_window: true
      width: 5
      height: 5
      resolution: 0.04
      # A layer for each sensor, so that a laser beam under a table does not clear its top.
      plugins: [laser_layer, depth_layer, inflation_layer]
      laser_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: laser
        laser:
          topic: /laser_points
          data_type: PointCloud2
          sensor_frame: base_footprint
          clearing: true
          max_obstacle_height: 10.0  # accepts the end points of clearing rays; the layer marks only up to 2 m
          obstacle_max_range: 2.0
          raytrace_max_range: 3.0
      depth_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: depth
        depth:
          topic: /depth_points
          data_type: PointCloud2
          sensor_frame: camera
          clearing: true
          max_obstacle_height: 10.0
          obstacle_max_range: 2.5
          raytrace_min_range: 0.6  # a table that is nearer is outside the field of view
          raytrace_max_range: 3.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.8
        cost_scaling_factor: 4.0

controller_server:
  ros__parameters:
    controller_frequency: 10.0
    costmap_update_timeout: 2.0
    failure_tolerance: 2.0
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
      movement_time_allowance: 6.0
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.1
      yaw_goal_tolerance: 3.2  # no suite specifies a goal heading
