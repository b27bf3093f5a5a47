"""Construction of DINOv2's ONNX graph directly from its weights, so that installation does not need PyTorch."""

from typing import Any

import cv2
import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from pepper_model.jit.record import Array

# The ImageNet statistics, for pixel values from 0 to 255.
PIXEL_MEAN = 255 * np.array((0.485, 0.456, 0.406))
PIXEL_STD = 255 * np.array((0.229, 0.224, 0.225))
ATTENTION_HEAD_SIZE = 64
LAYER_NORM_EPSILON = 1e-6
ONNX_OPSET_VERSION = 20
ONNX_IR_VERSION = 9
_PATCH_PROJECTION = "embeddings.patch_embeddings.projection"


class GraphBuilder:
    """Collects the nodes and initializers of an ONNX graph. Each `add_` method returns the name of its output tensor.

    Attributes:
        weights: The pretrained parameters, by their names in the Hugging Face checkpoint.
    """

    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []

    def add_node(self, operator: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        """Add an operator. An input is a tensor name, a float32 constant (an array) or an int64 constant (a list)."""
        input_names = [value if isinstance(value, str) else self._add_initializer(value) for value in inputs]
        output_name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, input_names, [output_name], **attributes))
        return output_name

    def add_linear(self, tokens: str, layer_name: str, scale: Array | float = 1.0) -> str:
        """Add the linear layer `layer_name`, with the output factor `scale` folded into its parameters."""
        product = self.add_node("MatMul", tokens, self.weights[f"{layer_name}.weight"].T * scale)
        return self.add_node("Add", product, self.weights[f"{layer_name}.bias"] * scale)

    def add_layer_norm(self, tokens: str, layer_name: str) -> str:
        """Add the layer normalization `layer_name`."""
        weight = self.weights[f"{layer_name}.weight"]
        bias = self.weights[f"{layer_name}.bias"]
        return self.add_node("LayerNormalization", tokens, weight, bias, epsilon=LAYER_NORM_EPSILON)

    def _add_initializer(self, value: Array | list[int]) -> str:
        name = f"constant{len(self.initializers)}"
        array = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        self.initializers.append(numpy_helper.from_array(array, name))
        return name


def build_vision_transformer(
    weights: dict[str, Array], row_count: int, column_count: int, feature_layers: tuple[int, ...]
) -> ModelProto:
    """Build the ONNX model for one image size.

    Args:
        weights: The pretrained parameters, by their names in the Hugging Face checkpoint.
        row_count: Image height, in patches.
        column_count: Image width, in patches.
        feature_layers: The transformer blocks, counted from 1, whose normalized outputs are concatenated.

    Returns:
        A model from `pixels`, shape (height, width, 3), RGB from 0 to 255, to patch features of shape
        (1, channels, row_count, column_count).
    """
    builder = GraphBuilder(weights)
    token_count = 1 + row_count * column_count  # The class token precedes the patch tokens.
    tokens = _add_embedding(builder, row_count, column_count)
    layer_outputs = []
    for layer_index in range(max(feature_layers)):
        tokens = _add_transformer_block(builder, tokens, f"encoder.layer.{layer_index}", token_count)
        if layer_index + 1 in feature_layers:
            layer_outputs.append(builder.add_layer_norm(tokens, "layernorm"))
    concatenated = builder.add_node("Concat", *layer_outputs, axis=1)
    patch_tokens = builder.add_node("Slice", concatenated, [1], [token_count], [0])
    channels_first = builder.add_node("Transpose", patch_tokens)
    features = builder.add_node("Reshape", channels_first, [1, -1, row_count, column_count])

    patch_size = weights[f"{_PATCH_PROJECTION}.weight"].shape[-1]
    input_shape = (row_count * patch_size, column_count * patch_size, 3)
    inputs = [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, input_shape)]
    outputs = [helper.make_tensor_value_info(features, TensorProto.FLOAT, (1, "channels", row_count, column_count))]
    graph = helper.make_graph(builder.nodes, "backbone", inputs, outputs, builder.initializers)
    opset = helper.make_opsetid("", ONNX_OPSET_VERSION)
    return helper.make_model(graph, opset_imports=[opset], ir_version=ONNX_IR_VERSION)


def _add_embedding(builder: GraphBuilder, row_count: int, column_count: int) -> str:
    """Add the normalization and patch projection of `pixels`, the class token and the position embeddings."""
    weight = builder.weights[f"{_PATCH_PROJECTION}.weight"]
    bias = builder.weights[f"{_PATCH_PROJECTION}.bias"]
    image = builder.add_node("Div", builder.add_node("Sub", "pixels", PIXEL_MEAN), PIXEL_STD)
    image = builder.add_node("Unsqueeze", builder.add_node("Transpose", image, perm=(2, 0, 1)), [0])
    patches = builder.add_node("Conv", image, weight, bias, strides=weight.shape[2:])
    patches = builder.add_node("Transpose", builder.add_node("Reshape", patches, [-1, row_count * column_count]))
    position_embeddings = builder.weights["embeddings.position_embeddings"][0]
    patch_embeddings = _resize_position_embeddings(position_embeddings[1:], row_count, column_count)
    class_token = builder.weights["embeddings.cls_token"][0] + position_embeddings[0]
    return builder.add_node("Concat", class_token, builder.add_node("Add", patches, patch_embeddings), axis=0)


def _resize_position_embeddings(embeddings: Array, row_count: int, column_count: int) -> Array:
    """Interpolate the embeddings of a square patch grid, shape (patches, channels), to another grid."""
    grid_size = round(len(embeddings) ** 0.5)
    channels = embeddings.T.reshape(-1, grid_size, grid_size)
    resized = [cv2.resize(channel, (column_count, row_count), interpolation=cv2.INTER_CUBIC) for channel in channels]
    return np.array([channel.ravel() for channel in resized]).T


def _add_transformer_block(builder: GraphBuilder, tokens: str, block_name: str, token_count: int) -> str:
    """Add self-attention and the MLP, each with layer normalization, layer scale and a residual connection."""
    attention_scale = builder.weights[f"{block_name}.layer_scale1.lambda1"]
    mlp_scale = builder.weights[f"{block_name}.layer_scale2.lambda1"]
    normalized = builder.add_layer_norm(tokens, f"{block_name}.norm1")
    attended = _add_self_attention(builder, normalized, f"{block_name}.attention.attention", token_count)
    attention_output = builder.add_linear(attended, f"{block_name}.attention.output.dense", attention_scale)
    tokens = builder.add_node("Add", tokens, attention_output)
    normalized = builder.add_layer_norm(tokens, f"{block_name}.norm2")
    hidden = builder.add_node("Gelu", builder.add_linear(normalized, f"{block_name}.mlp.fc1"))
    return builder.add_node("Add", tokens, builder.add_linear(hidden, f"{block_name}.mlp.fc2", mlp_scale))


def _add_self_attention(builder: GraphBuilder, tokens: str, layer_name: str, token_count: int) -> str:
    """Add multi-head scaled dot-product attention, without its output projection."""

    def add_head_projection(projection_name: str, permutation: tuple[int, ...], scale: float = 1.0) -> str:
        projected = builder.add_linear(tokens, f"{layer_name}.{projection_name}", scale)
        heads = builder.add_node("Reshape", projected, [token_count, -1, ATTENTION_HEAD_SIZE])
        return builder.add_node("Transpose", heads, perm=permutation)

    queries = add_head_projection("query", (1, 0, 2), ATTENTION_HEAD_SIZE**-0.5)
    keys = add_head_projection("key", (1, 2, 0))
    attention_weights = builder.add_node("Softmax", builder.add_node("MatMul", queries, keys))
    attended = builder.add_node("MatMul", attention_weights, add_head_projection("value", (1, 0, 2)))
    return builder.add_node("Reshape", builder.add_node("Transpose", attended, perm=(1, 0, 2)), [token_count, -1])
