"""BERT's layers as an OpenVINO graph, built straight from the weights so that serving never imports PyTorch."""

from collections.abc import Callable

import numpy as np
import openvino as ov
from openvino import opset13 as op

from learn.arrays import Matrix
from learn.encoder.files import BertLayout

Weights = Callable[[str], Matrix]


def build_graph(layout: BertLayout, weights: Weights) -> ov.Model:
    """Map the word vectors of equally long texts (texts, tokens, d) to sentence vectors (texts, d)."""
    width = len(weights("embeddings.LayerNorm.bias"))
    head_width = width // layout.heads

    def linear(x: ov.Node, name: str, scale: float = 1.0) -> ov.Node:
        matrix = weights(f"{name}.weight") if scale == 1 else weights(f"{name}.weight") * scale
        product = op.matmul(x, op.constant(matrix, shared_memory=not matrix.flags.owndata), False, True)
        return op.add(product, op.constant(weights(f"{name}.bias") * scale))

    def norm(x: ov.Node, name: str) -> ov.Node:
        standard = op.mvn(x, np.array([2]), True, layout.epsilon, "inside_sqrt")
        scaled = op.multiply(standard, op.constant(weights(f"{name}.LayerNorm.weight")))
        return op.add(scaled, op.constant(weights(f"{name}.LayerNorm.bias")))

    def heads(x: ov.Node) -> ov.Node:
        return op.transpose(op.reshape(x, np.array([0, 0, layout.heads, head_width]), True), np.array([0, 2, 1, 3]))

    def attention(x: ov.Node, name: str) -> ov.Node:
        query = heads(linear(x, f"{name}.query", scale=head_width**-0.5))
        key = heads(linear(x, f"{name}.key"))
        value = heads(linear(x, f"{name}.value"))
        mixed = op.matmul(op.softmax(op.matmul(query, key, False, True), 3), value, False, False)
        return op.reshape(op.transpose(mixed, np.array([0, 2, 1, 3])), np.array([0, 0, width]), True)

    embedded = op.parameter([-1, -1, width], np.float32)
    x = norm(embedded, "embeddings")
    for number in range(layout.layers):
        layer = f"encoder.layer.{number}"
        attended = linear(attention(x, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
        x = norm(op.add(attended, x), f"{layer}.attention.output")
        widened = op.gelu(linear(x, f"{layer}.intermediate.dense"), "erf")
        x = norm(op.add(linear(widened, f"{layer}.output.dense"), x), f"{layer}.output")
    pooled = op.reduce_mean(x, np.array([1])) if layout.mean_pooling else op.gather(x, np.array(0), np.array(1))
    return ov.Model([pooled], [embedded])
