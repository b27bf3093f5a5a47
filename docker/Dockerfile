FROM ros:jazzy-ros-base AS headless

# The ROS archive keeps only the newest build of a package, so versions cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends \
        libegl-mesa0 \
        libegl1 \
        libgl1-mesa-dri \
        python3-venv \
        ros-jazzy-gz-sim-vendor \
        ros-jazzy-naoqi-bridge-msgs \
        ros-jazzy-nav2-amcl \
        ros-jazzy-nav2-behaviors \
        ros-jazzy-nav2-bt-navigator \
        ros-jazzy-nav2-controller \
        ros-jazzy-nav2-lifecycle-manager \
        ros-jazzy-nav2-map-server \
        ros-jazzy-nav2-mppi-controller \
        ros-jazzy-nav2-navfn-planner \
        ros-jazzy-nav2-planner \
        ros-jazzy-ros-gz-bridge \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 1000 --group 1000 /opt/pepper-nav

USER 1000:1000
COPY --chown=1000:1000 . /opt/pepper-nav/src
WORKDIR /opt/pepper-nav/src
RUN ["/ros_entrypoint.sh", "docker/install", "/opt/pepper-nav"]
ENTRYPOINT ["/ros_entrypoint.sh", "/opt/pepper-nav/src/docker/entrypoint", "/opt/pepper-nav"]
CMD ["ros2", "launch", "pepper_bringup", "gazebo.launch.py"]

FROM headless AS desktop
USER 0
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends ros-jazzy-rviz2 && rm -rf /var/lib/apt/lists/*
USER 1000:1000

FROM headless AS tests
USER 0
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends \
        ros-jazzy-nav2-collision-monitor \
        ros-jazzy-nav2-dwb-controller \
        ros-jazzy-slam-toolbox \
    && rm -rf /var/lib/apt/lists/*
USER 1000:1000
ENTRYPOINT ["/ros_entrypoint.sh"]
CMD ["make", "lint", "test", "test-gazebo", "test-ros"]
