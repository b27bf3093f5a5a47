"""Launch files, Nav2 configuration and the NAOqi connection.

Ubuntu's `ros2 launch` runs on the system Python, which lacks this project's requirements. Except for `naoqi_client`
and `robot_link_node`, which run in a node process, no module here may import anything but the standard library, PyYAML
and ROS's launch packages, either directly or through another module.
"""
