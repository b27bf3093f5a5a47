# The state of robot_link's connection to the robot, at 2 Hz.

string fault  # if not empty, why the base must not move: the link is down, or the dead-man is not running
