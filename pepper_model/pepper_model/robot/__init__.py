"""Physical parameters and kinematics of the Pepper robot."""
