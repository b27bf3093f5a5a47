"""The built-in simulator: one world, observed through the sensor data that Pepper's driver would publish."""

import cv2
import numpy as np
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_model.robot.sensors import DEPTH_CAMERA, DEPTH_CAMERAS, SONAR_X_M, Camera, CameraName, get_detection_camera
from pepper_perception.depth.self_filter import project_arm_spheres
from pepper_perception.readings import SensorReadings
from pepper_runtime.command import Command

from pepper_sim.physics.arm_contacts import ArmContactMonitor
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.world import poll_depth_frame, sample_message_delivery, step_world
from pepper_sim.scenarios.scene import Scene
from pepper_sim.sensors.depth_renderer import DepthRenderer, render_depth
from pepper_sim.sensors.hand_detector import SimulatedHandDetector
from pepper_sim.sensors.range_sensors import measure_sonar_ranges, update_laser_scan
from pepper_sim.simulator_base import SimulatorBase


def get_rendered_camera(name: CameraName) -> Camera:
    """Return a depth camera at half the driver's resolution, to which perception would downsample it anyway."""
    if name == "stock":
        return DEPTH_CAMERA
    camera = DEPTH_CAMERAS[name]
    width = camera.width // 2
    height = camera.height // 2
    return camera._replace(
        width=width, height=height, fx=camera.fx / 2, fy=camera.fy / 2, cx=(width - 1) / 2, cy=(height - 1) / 2
    )


class Simulator(SimulatorBase):
    """A deterministic simulation of `scene`. Call `read_sensors` and `apply_command` once in each control period.

    The constructor simulates one period with the robot at rest.
    """

    def __init__(
        self, scene: Scene, seed: int, parameters: SimulationParameters, camera: Camera = DEPTH_CAMERA
    ) -> None:
        super().__init__(scene, seed, parameters, camera)
        self._contact_monitor = ArmContactMonitor()
        self.touches = self._contact_monitor.touches
        self._renderer = DepthRenderer.create()
        self._detector = SimulatedHandDetector(self._rng, get_detection_camera(camera))
        self._is_detector_enabled = False
        self.apply_command(Command(ZERO_TWIST, STAND_POSITIONS_RAD))

    @property
    def is_bumper_pressed(self) -> bool:
        """Whether the base touched an object or a person in the last step."""
        return bool(self.collision_state.clearance_m <= 0.0)

    def read_sensors(self) -> SensorReadings:
        """Simulate all sensors. A scan or a depth image that is lost, or not due, is None."""
        robot = self.robot
        range_sensors = self.world.range_sensors
        time_s = self.time_s
        sonar_ranges_m = np.empty(len(SONAR_X_M))
        update_laser_scan(range_sensors, robot, self.solids, time_s)
        measure_sonar_ranges(range_sensors, robot, self.solids, sonar_ranges_m)
        return SensorReadings(
            time_s=time_s,
            odom_pose=Pose(*robot.odom.item()),
            map_pose=Pose(*robot.map_pose.item()),
            twist=Twist(*robot.measured_velocity.item()),
            joint_positions=robot.measured_joint_positions.copy(),
            scan_ranges_m=range_sensors.scan.copy() if sample_message_delivery(self.world) else None,
            depth_mm=self.render_depth_image() if poll_depth_frame(self.world) else None,
            depth_camera=self.camera,
            detections=self._detector.detect(robot, self.solids, time_s) if self._is_detector_enabled else (),
            sonar_ranges_m=tuple(sonar_ranges_m),
            is_hand_touched=self._contact_monitor.is_hand_sensor_pressed,
        )

    def render_depth_image(self) -> Array:
        """Return a noisy depth image in mm, shape (camera.height, camera.width). The arms are drawn as disks."""
        depth_mm = np.empty((self.camera.height, self.camera.width), np.uint16)
        render_depth(self._renderer, self.robot, self.solids, self.camera, depth_mm)
        spheres = [
            sphere for arm in project_arm_spheres(self.camera, self.robot.joint_positions, 0.0) for sphere in arm
        ]
        for sphere in sorted(spheres, key=lambda sphere: -sphere.depth_m):
            sphere_depth_mm = round(1000 * sphere.depth_m) if sphere.depth_m >= self.camera.min_depth_m else 0
            cv2.circle(depth_mm, sphere.center_px, sphere.radius_px, (sphere_depth_mm,), cv2.FILLED)
        return depth_mm

    def apply_command(self, command: Command) -> None:
        """Send `command` to the robot, and advance the world by one control period."""
        self._is_detector_enabled = command.needs_detections
        self._update_recorded_people()
        step_world(self.world, self.solids, self.people, command.velocity, command.joint_positions)
        if command.speech:
            self._handle_speech()
        if self.is_arm_extended:
            for touch in self._contact_monitor.update(self.robot, self.solids, self.time_s):
                self._handle_touch(touch.person)
