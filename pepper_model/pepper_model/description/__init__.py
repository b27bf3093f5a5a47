"""The robot description: link tree, visual shapes and URDF export."""
