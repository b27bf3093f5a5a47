"""Export of a scenario as the files that Gazebo and `ros_gz_bridge` load."""

from pathlib import Path

import jinja2
import numpy as np
import yaml
from pepper_model.description.urdf import format_numbers
from pepper_model.io.atomic_write import replace_files
from pepper_model.robot import base, joints, kinematics, sensors

from pepper_sim.gazebo import bridge_config, contact_monitor
from pepper_sim.gazebo.meshes import MATERIAL_FILES, create_box_mesh, create_floor_mesh, format_obj
from pepper_sim.gazebo.person_meshes import build_person_meshes, iter_mesh_visuals
from pepper_sim.gazebo.robot_description import build_robot_description
from pepper_sim.gazebo.simulator import ACTUATED_JOINT_NAMES, GazeboSimulator
from pepper_sim.physics import primitives
from pepper_sim.physics.primitives import SurfaceType

WORLD_FILE_NAME = "world.sdf"
BRIDGE_FILE_NAME = "bridge.yaml"
FLOOR_MARGIN_M = 1.0  # The floor extends this far beyond the map.

# The templates read constants of these modules by name. Rendering fails if a name is undefined.
_TEMPLATE_GLOBALS = {
    "base": base,
    "joints": joints,
    "kinematics": kinematics,
    "sensors": sensors,
    "primitives": primitives,
    "bridge_config": bridge_config,
    "contact_monitor": contact_monitor,
    "np": np,
    "iter_mesh_visuals": iter_mesh_visuals,
    "ACTUATED_JOINT_NAMES": ACTUATED_JOINT_NAMES,
}


def write_world(simulator: GazeboSimulator, output_directory: Path) -> None:
    """Write the world file, its meshes and the bridge configuration for the initial state of `simulator`."""
    scene = simulator.scene
    lower_corner, upper_corner = scene.map.bounds
    cliffs = scene.furniture[scene.furniture["surface_type"] == SurfaceType.CLIFF]
    meshes = {
        "walls": create_box_mesh(scene.walls),
        "floor": create_floor_mesh(lower_corner - FLOOR_MARGIN_M, upper_corner + FLOOR_MARGIN_M, cliffs),
        **build_person_meshes(),
    }
    files = {
        **{f"{name}.obj": format_obj(mesh) for name, mesh in meshes.items()},
        **MATERIAL_FILES,
        WORLD_FILE_NAME: _render_world_sdf(simulator),
        BRIDGE_FILE_NAME: yaml.safe_dump(bridge_config.build_bridge_config()),
    }
    replace_files(output_directory, files)


def _render_world_sdf(simulator: GazeboSimulator) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["format_numbers"] = format_numbers
    environment.globals.update(_TEMPLATE_GLOBALS)
    template = environment.get_template(WORLD_FILE_NAME)
    return template.render(simulator=simulator, robot=build_robot_description(simulator.camera))
