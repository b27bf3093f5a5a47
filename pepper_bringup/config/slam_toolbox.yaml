slam_toolbox:
  ros__parameters:
    mode: mapping
    base_frame: base_footprint
    scan_topic: scan
    resolution: 0.05
    min_laser_range: 0.2
    max_laser_range: 4.0
    map_update_interval: 2.0
    transform_publish_period: 0.1
    transform_timeout: 0.5
    # A scan has fewer than 100 points and the head sweeps, so keep many scans and match each against many.
    minimum_time_interval: 0.25
    minimum_travel_distance: 0.02
    minimum_travel_heading: 0.1
    scan_buffer_size: 100
    scan_buffer_maximum_scan_distance: 6.0
    # Such sparse scans match at many poses, so search only near the odometry estimate.
    correlation_search_space_dimension: 0.2
    correlation_search_space_resolution: 0.01
    correlation_search_space_smear_deviation: 0.03
    coarse_search_angle_offset: 0.1
    coarse_angle_resolution: 0.0175
    fine_search_angle_offset: 0.00349
    use_response_expansion: false
    link_scan_maximum_distance: 2.5
    loop_search_maximum_distance: 2.0
    loop_search_space_dimension: 1.5
    loop_match_minimum_chain_size: 10
    loop_match_minimum_response_coarse: 0.35
    loop_match_minimum_response_fine: 0.45
    enable_interactive_mode: false
