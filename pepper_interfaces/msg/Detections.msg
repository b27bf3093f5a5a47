# All detections in one image. An idle detector publishes an empty list to show that it is running.

# The header of the image. The navigator looks up the camera's pose at this stamp, and drops detections that are more
# than about 3 s old. A stamp of zero stands for the time of the next depth frame.
std_msgs/Header header
Detection[] detections
