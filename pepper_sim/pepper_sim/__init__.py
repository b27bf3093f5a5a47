"""The built-in simulator, Gazebo worlds, scenarios, scene generators and episode reports."""
