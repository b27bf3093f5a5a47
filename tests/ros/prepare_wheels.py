"""Patches the ROS wheels so that colcon can build against them, and generates the stub interface packages.

Usage: prepare_wheels.py OUTPUT_DIRECTORY
"""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy as np

INTERFACE_DEPENDENCIES = ("geometry_msgs", "nav_msgs", "rcl_interfaces")


def patch_include_paths():
    """Replace the NumPy and Python include directories of the wheels' build machine in their CMake files."""
    for cmake_file in Path(sys.prefix, "share").glob("*/cmake/*Export.cmake"):
        text = cmake_file.read_text()
        text = re.sub(r"/opt/python/[^;\"]*/numpy/_?core/include", np.get_include(), text)
        text = re.sub(r"/opt/python/[^;\"]*/include/python[\d.]+", sysconfig.get_path("include"), text)
        write_if_changed(cmake_file, text)


def write_interface_package(source_directory, package_directory):
    """Copy the interface definitions in `source_directory`, and add the files that make them a colcon package."""
    name = source_directory.name
    shutil.copytree(source_directory, package_directory, dirs_exist_ok=True)
    interface_files = sorted(str(path.relative_to(source_directory)) for path in source_directory.glob("*/*"))
    required_packages = ("ament_cmake", "rosidl_default_generators", *INTERFACE_DEPENDENCIES)
    dependencies = " ".join(INTERFACE_DEPENDENCIES)
    cmake_lines = [
        "cmake_minimum_required(VERSION 3.20)",
        f"project({name})",
        *(f"find_package({package} REQUIRED)" for package in required_packages),
        f"rosidl_generate_interfaces({name} {' '.join(interface_files)} DEPENDENCIES {dependencies})",
        "ament_package()",
    ]
    write_if_changed(package_directory / "CMakeLists.txt", "\n".join(cmake_lines) + "\n")
    write_if_changed(
        package_directory / "package.xml",
        f'<package format="3"><name>{name}</name><version>0.0.0</version>'
        "<description>Interface stubs for tests</description>"
        '<maintainer email="maintainers@pepper-nav.invalid">pepper-nav maintainers</maintainer>'
        "<license>Apache-2.0</license><member_of_group>rosidl_interface_packages</member_of_group>"
        "<export><build_type>ament_cmake</build_type></export></package>",
    )


def write_if_changed(path, text):
    """Write `text` only if it differs, because a new modification time triggers a rebuild."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main():
    output_directory = Path(sys.argv[1])
    patch_include_paths()
    for source_directory in Path(__file__).with_name("stand_ins").glob("*_*s/"):
        write_interface_package(source_directory, output_directory / source_directory.name)


if __name__ == "__main__":
    main()
