"""Compares the collision-avoidance paper's synthetic invalid depth pixels with a real camera's, on the same frames.

python benchmarks/depth_holes.py DATA FIGURE.png
"""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pepper_model.jit.record import Array
from pepper_perception.depth.augmentation import add_edge_dropout, preprocess_depth
from pepper_sim.episodes.wander_task import WanderEpisode
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Scenario

SCENARIO = {
    "room": (6, 4),
    "robot": {"start": (1, 2, 0), "goal": (5, 2)},
    "obstacles": [{"type": "table", "pose": (2.5, 2.6, 0.4), "size": (1.2, 0.7)}],
    "people": [{"pose": (2.6, 1.55, 3)}],
}
DEPTH_EXPERIMENT = 3  # The paper's experiment that uses depth images.
IMAGE_SIZE = (320, 240)
VALID_REGION = np.s_[25:-10, 15:-25]  # A Kinect's depth image has an invalid border once it is registered to color.
INPAINT_RADIUS_PX = 2
NEIGHBORHOOD_KERNEL = np.ones((7, 7), np.uint8)  # 3 pixels to each side.
PANEL_TITLES = ("grey", "the camera's holes", "the pipeline's holes", "what the policy sees")


class Frame(NamedTuple):
    """The images of one row of the figure.

    Attributes:
        gray_image: The grayscale image.
        measured_depth_mm: The camera's depth, in which 0 is invalid. None for a simulated frame.
        complete_depth_mm: Depth without invalid pixels, which is the input of the augmentation.
    """

    gray_image: Array
    measured_depth_mm: Array | None
    complete_depth_mm: Array


def read_cropped_image(path: Path, flags: int) -> Array:
    """Return the `VALID_REGION` of an image, after resizing it to `IMAGE_SIZE`."""
    image = cv2.imread(str(path), flags)
    if image is None:
        sys.exit(f"{path} is missing or is not an image")
    return cv2.resize(image, IMAGE_SIZE, interpolation=cv2.INTER_NEAREST)[VALID_REGION].copy()


def load_real_frame(directory: Path, name: str) -> Frame:
    """Load a pair of color and depth images. Inpainted depth substitutes for the ground truth."""
    gray_image = read_cropped_image(directory / f"{name}_rgb.png", cv2.IMREAD_GRAYSCALE)
    depth_mm = read_cropped_image(directory / f"{name}_depth.png", cv2.IMREAD_UNCHANGED)
    inpainted_mm = cv2.inpaint(depth_mm, (depth_mm == 0).view(np.uint8), INPAINT_RADIUS_PX, cv2.INPAINT_TELEA)
    return Frame(gray_image, depth_mm, inpainted_mm)


def render_simulated_frame(rng: np.random.Generator) -> Frame:
    """Render the first frame of `SCENARIO`, without noise."""
    episode = WanderEpisode(Scene(Scenario.model_validate(SCENARIO)), DEPTH_EXPERIMENT, rng)
    depth_mm, gray_image = episode.render_images()
    return Frame(gray_image, None, depth_mm)


def compute_matched_fraction(mask: Array, reference_mask: Array) -> float:
    """Return the fraction of the pixels of `mask` that have a pixel of `reference_mask` in their neighborhood."""
    return float(cv2.dilate(reference_mask.view(np.uint8), NEIGHBORHOOD_KERNEL)[mask].mean())


def draw_panel(axes: Axes, image: Array | None, title: str) -> None:
    """Draw an image, or a boolean mask with its fraction of set pixels. None leaves the panel empty."""
    axes.axis("off")
    if image is None:
        return
    is_mask = image.dtype == bool
    axes.imshow(image, cmap="gray_r" if is_mask else "gray")
    axes.set_title(f"{title}: {image.mean():.0%}" if is_mask else title, fontsize=9)


def main() -> None:
    """Save the figure, and print how well the two types of invalid pixels agree in each real frame."""
    rng = np.random.default_rng(0)
    directory = Path(sys.argv[1], "depth")
    names = [path.name.removesuffix("_rgb.png") for path in sorted(directory.glob("*_rgb.png"))]
    frames = {name: load_real_frame(directory, name) for name in names}
    frames["simulated"] = render_simulated_frame(rng)
    figure = Figure(figsize=(10, 5.8), layout="constrained")
    for row, (name, frame) in zip(figure.subplots(len(frames), len(PANEL_TITLES)), frames.items(), strict=True):
        augmented_mm = add_edge_dropout(frame.complete_depth_mm, frame.gray_image, rng)
        synthetic_mask = augmented_mm == 0
        if frame.measured_depth_mm is None:
            real_mask = None
            policy_image = preprocess_depth(augmented_mm)
        else:
            real_mask = frame.measured_depth_mm == 0
            policy_image = preprocess_depth(frame.measured_depth_mm)
            print(
                f"{name}: within 3 pixels of the other kind: "
                f"{compute_matched_fraction(real_mask, synthetic_mask):.0%} of real holes, "
                f"{compute_matched_fraction(synthetic_mask, real_mask):.0%} of made-up ones"
            )
        images = (frame.gray_image, real_mask, synthetic_mask, policy_image)
        for axes, image, title in zip(row, images, PANEL_TITLES, strict=True):
            draw_panel(axes, image, title)
    figure.savefig(sys.argv[2], dpi=90)


if __name__ == "__main__":
    main()
