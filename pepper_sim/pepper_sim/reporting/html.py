"""Rendering that the reports of episodes and of replays share. A report is one HTML file with embedded images."""

import base64
import io
from pathlib import Path
from typing import Any, Literal

import cv2
import jinja2
import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pepper_model.jit.record import Array

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"
JPEG_QUALITY = 60
FIGURE_SIZE_INCHES = (11, 3.6)


def render_page(template_name: str, template_directory: Path | None = None, **values: Any) -> str:
    """Render a Jinja template, with HTML escaping.

    Args:
        template_name: The template's file name.
        template_directory: Searched before TEMPLATE_DIRECTORY, which holds `page.html` and `player.js`.
        values: The template's variables. NumPy arrays in them can be converted with `tojson`.
    """
    directories = [TEMPLATE_DIRECTORY] if template_directory is None else [template_directory, TEMPLATE_DIRECTORY]
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(directories), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": np.ndarray.tolist}
    return environment.get_template(template_name).render(values)


def create_time_plots(*labels: str) -> tuple[Figure, list[Axes]]:
    """Return a figure with one empty plot for each y-axis label, stacked over a shared time axis."""
    figure = Figure(figsize=FIGURE_SIZE_INCHES, layout="constrained")
    plots = list(figure.subplots(len(labels), sharex=True))
    for axes, label in zip(plots, labels, strict=True):
        axes.set_ylabel(label)
        axes.grid(alpha=0.3)
        axes.margins(x=0)
    plots[-1].set_xlabel("time (s)")
    return figure, plots


def encode_figure_uri(figure: Figure) -> str:
    """Return `figure` as an SVG data URI. A fixed hash salt and no date make the output reproducible."""
    svg_buffer = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "pepper-nav"}):
        figure.savefig(svg_buffer, format="svg", metadata={"Date": None})
    return _encode_data_uri(svg_buffer.getvalue(), "svg+xml")


def encode_image_uri(pixels: Array, image_format: Literal["jpeg", "png"] = "jpeg") -> str:
    """Return a grayscale or BGR image as a data URI."""
    encoder_options = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY) if image_format == "jpeg" else ()
    _, encoded_image = cv2.imencode(f".{image_format}", pixels, encoder_options)
    return _encode_data_uri(encoded_image.tobytes(), image_format)


def _encode_data_uri(content: bytes, media_subtype: str) -> str:
    return f"data:image/{media_subtype};base64,{base64.b64encode(content).decode()}"
