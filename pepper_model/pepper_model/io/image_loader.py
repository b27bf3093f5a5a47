"""Loading of image files that users supply: occupancy maps and photos."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from pepper_model.errors import InputError, create_read_error

# Pillow's format names. PPM includes PGM and PBM.
IMAGE_FORMATS = ("PNG", "PPM", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "AVIF", "JPEG2000", "TGA")
_16_TO_8_BIT_DIVISOR = 65535 // 255


def load_image(path: Path, max_pixel_count: int) -> Image.Image:
    """Load an image with 8 bits per channel.

    Raises:
        InputError: If the file is unreadable or corrupt, or if its header declares more than `max_pixel_count` pixels.
    """
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:
        raise create_read_error(path, error) from error
    try:
        with file, warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file, formats=IMAGE_FORMATS)
            if image.width * image.height > max_pixel_count:
                raise Image.DecompressionBombError
            image.load()
    except Image.DecompressionBombError:
        raise InputError(f"{path}: has more than {max_pixel_count:,} pixels; crop it or lower its resolution") from None
    except Exception as error:  # Pillow's decoders raise many exception types for a corrupt file.
        raise InputError(f"{path}: not a whole PGM, PNG, JPEG or other common image; save it again") from error
    return _convert_to_8_bit(image) if image.mode.startswith("I") else image


def _convert_to_8_bit(gray_image: Image.Image) -> Image.Image:
    """Rescale a 16-bit grayscale image. Pillow's own conversion would clip its values at 255."""
    gray_levels = np.asarray(gray_image)
    converted = Image.fromarray((gray_levels // _16_TO_8_BIT_DIVISOR).astype(np.uint8))
    if "transparency" in gray_image.info:
        converted.putalpha(Image.fromarray(gray_levels != gray_image.info["transparency"]))
    return converted
