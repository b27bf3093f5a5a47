"""Learned policies, conventional controllers, and the safety layers that limit both."""
