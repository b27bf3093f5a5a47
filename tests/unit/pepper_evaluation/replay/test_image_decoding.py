import struct

import cv2
import numpy as np
import pytest
from pepper_evaluation.replay.image_decoding import decode_image
from pepper_model.errors import InputError
from pepper_runtime.recording.message_factory import create_header
from support.bags import create_compressed_image

DEPTH_M = np.tile(np.linspace(0.5, 8.0, 40), (30, 1))
DEPTH_M[0] = 0.0


def encode_inverse_depth(depth_m):
    """Return the data of a compressedDepth message, with image_transport's default quantization."""
    scale = 100.0 * 101.0
    offset = 1.0 - 1010.0
    inverse_depth = np.zeros(depth_m.shape, np.uint16)
    inverse_depth[depth_m > 0] = np.rint(scale / depth_m[depth_m > 0] + offset)
    return struct.pack("<iff", 0, scale, offset) + cv2.imencode(".png", inverse_depth)[1].tobytes()


def test_decode_image_inverse_depth_returns_meters():
    message = create_compressed_image(create_header(0.0), "32FC1; compressedDepth", encode_inverse_depth(DEPTH_M))
    assert decode_image(message).data.view("f4") == pytest.approx(DEPTH_M.ravel(), abs=0.005)


@pytest.mark.parametrize(
    ("image_format", "data"),
    [("16UC1; compressedDepth rvl", bytes(99)), ("32FC1; compressedDepth", encode_inverse_depth(DEPTH_M)[:60])],
    ids=["unsupported codec", "truncated"],
)
def test_decode_image_undecodable_data_names_format(image_format, data):
    with pytest.raises(InputError, match=image_format):
        decode_image(create_compressed_image(create_header(0.0), image_format, data))
