string[] joint_names
float32[] joint_angles
float32 speed
uint8 relative
