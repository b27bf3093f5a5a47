"""Export of the link tree and the visual shapes as a URDF, for RViz."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from pepper_model.description.link_tree import ROOT_LINK, Link, build_link_tree
from pepper_model.description.visuals import Shape, build_visual_shapes
from pepper_model.robot.joints import JOINT_NAMES, JOINTS


def build_urdf() -> str:
    """Return the robot description as URDF text."""
    robot_element = Element("robot", name="pepper")
    link_elements = {ROOT_LINK: SubElement(robot_element, "link", name=ROOT_LINK)}
    for link in build_link_tree():
        link_elements[link.name] = SubElement(robot_element, "link", name=link.name)
        _add_joint_element(robot_element, link)
    for shape in build_visual_shapes():
        _add_visual_element(link_elements[shape.link_name], shape)
    return tostring(robot_element, encoding="unicode")


def format_numbers(numbers: float | Iterable[float]) -> str:
    """Format one or several numbers for URDF or SDF: nine significant digits, separated by spaces."""
    values = numbers if isinstance(numbers, Iterable) else [numbers]
    return " ".join(f"{value:z.9g}" for value in values)


def _add_joint_element(robot_element: Element, link: Link) -> None:
    """Append the joint that attaches `link` to its parent."""
    joint_type = "revolute" if link.joint_name else "fixed"
    joint_element = SubElement(robot_element, "joint", name=link.joint_name or f"{link.name}_joint", type=joint_type)
    SubElement(joint_element, "parent", link=link.parent)
    SubElement(joint_element, "child", link=link.name)
    SubElement(joint_element, "origin", xyz=format_numbers(link.offset_m), rpy=format_numbers(link.rpy_rad))
    if link.joint_name:
        joint = JOINTS[JOINT_NAMES.index(link.joint_name)]
        SubElement(joint_element, "axis", xyz=format_numbers(link.axis))
        SubElement(
            joint_element,
            "limit",
            lower=str(joint.lower_limit_rad),
            upper=str(joint.upper_limit_rad),
            velocity=str(joint.max_speed_radps),
            effort=str(joint.max_torque_nm),
        )


def _add_visual_element(link_element: Element, shape: Shape) -> None:
    visual_element = SubElement(link_element, "visual")
    SubElement(visual_element, "origin", xyz=format_numbers(shape.center_m), rpy=format_numbers(shape.rpy_rad))
    dimensions = {name: format_numbers(value) for name, value in shape.dimensions.items()}
    SubElement(SubElement(visual_element, "geometry"), shape.geometry_type, dimensions)
    material_element = SubElement(visual_element, "material", name=format_numbers(shape.color))
    SubElement(material_element, "color", rgba=f"{format_numbers(shape.color)} 1")
