name: pepper-nav

x-simulation: &simulation
  network_mode: none
  user: ${HOST_USER:-1000:1000}
  init: true
  stop_signal: SIGINT
  shm_size: 512mb
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  headless:
    <<: *simulation
    build: {context: .., dockerfile: docker/Dockerfile, target: headless}
    command: [ros2, launch, pepper_bringup, gazebo.launch.py, "scenario:=${SCENARIO:-party}", out:=/out]
    volumes:
      - ./out:/out
      - ${SCENARIOS:-./out}:/scenarios:ro

  desktop:
    <<: *simulation
    profiles: [desktop]
    build: {context: .., dockerfile: docker/Dockerfile, target: desktop}
    command: [ros2, launch, pepper_bringup, gazebo.launch.py, "scenario:=${SCENARIO:-party}", gui:=true, rviz:=true]
    environment:
      DISPLAY: ${DISPLAY:-:0}
      QT_X11_NO_MITSHM: "1"
    volumes:
      - /tmp/.X11-unix:/tmp/.X11-unix:ro
      - ${SCENARIOS:-./out}:/scenarios:ro

  # Only this service has network access, to install the test tools. The tests keep ROS and Gazebo on loopback.
  tests:
    profiles: [tests]
    build: {context: .., dockerfile: docker/Dockerfile, target: tests}
    init: true
    shm_size: 512mb
    cap_drop: [ALL]
