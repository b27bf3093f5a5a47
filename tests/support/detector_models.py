"""ONNX detector models with a fixed output."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_constant_yolo_model(path, predictions, class_names=None):
    """Write a model of 64x64 images whose output is always `predictions`."""
    node = helper.make_node("Constant", [], ["boxes"], value=numpy_helper.from_array(np.float32([predictions])))
    model_input = helper.make_tensor_value_info("images", TensorProto.FLOAT, (1, 3, 64, 64))
    model_output = helper.make_tensor_value_info("boxes", TensorProto.FLOAT, None)
    graph = helper.make_graph([node], "yolo", [model_input], [model_output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"names": class_names} if class_names else {})
    onnx.save(model, path)
    return path
