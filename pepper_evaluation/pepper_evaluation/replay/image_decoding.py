"""Decodes the compressed images that image_transport publishes."""

import struct
from io import BytesIO

import numpy as np
import PIL.Image
from pepper_model.errors import InputError
from pepper_perception.depth.resampling import check_image_size
from pepper_runtime.inputs.message_conversion import Message
from pepper_runtime.recording.message_factory import create_image

PNG_MAGIC = b"\x89PNG"
COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")  # A format code, and the scale and the offset of inverse depth.


def decode_image(message: Message) -> Message:
    """Convert a `CompressedImage` to an `Image`. An `Image` is returned unchanged.

    Raises:
        InputError: The data is not a complete PNG or JPEG image, or its size is out of range.
    """
    if hasattr(message, "encoding"):
        return message
    data = message.data.tobytes()
    has_depth_header = "compressedDepth" in message.format and not data.startswith(PNG_MAGIC)
    image_data = data[COMPRESSED_DEPTH_HEADER.size :] if has_depth_header else data
    try:
        with PIL.Image.open(BytesIO(image_data), formats=("PNG", "JPEG")) as image:
            check_image_size(*image.size)
            is_depth = image.mode.startswith("I")
            pixels = np.asarray(image, np.uint16) if is_depth else np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"is compressed as '{message.format}', but holds no whole PNG or JPEG image") from error
    if has_depth_header and message.format.startswith("32FC1"):
        _, scale, offset = COMPRESSED_DEPTH_HEADER.unpack_from(data)
        is_valid = (pixels > 0) & (pixels != offset)
        depth_m = np.divide(scale, pixels - offset, out=np.zeros(pixels.shape), where=is_valid)
        return create_image(message.header, depth_m.astype(np.float32), "32FC1")
    return create_image(message.header, pixels, "16UC1" if is_depth else "rgb8")
