"""Tiny ONNX files in the form of Ultralytics' exports. Running this file writes the demo's two.

The toy network is set by hand, not trained. It finds red, green and blue discs 48 pixels across.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from yolobox import demo

SIZE = WIDTH, HEIGHT = 128, 96
NAMES = ["red", "green", "blue"]
RADIUS = 24


def cells(size=SIZE):
    return sum((size[0] // stride) * (size[1] // stride) for stride in (8, 16, 32))


def photo(seed, shape=(300, 400)):
    """Two discs of different colours on grey, and their classes from left to right."""
    rng, (height, width) = np.random.default_rng(seed), shape
    pixels = np.full((height, width, 3), 120, np.uint8)
    radius = RADIUS * max(width / WIDTH, height / HEIGHT)
    rows, cols = np.ogrid[:height, :width]
    classes = rng.permutation(3)[:2].tolist()
    for colour, across in zip(classes, (0.25, 0.75), strict=True):
        x, y = across * width, rng.uniform(0.4, 0.6) * height
        pixels[np.hypot(cols - x, rows - y) < radius] = 230 * np.eye(3)[colour]
    return pixels, classes


def model(nodes, constants, inputs, outputs, metadata):
    def described(shapes):
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]

    arrays = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "toy", described(inputs), described(outputs), arrays)
    made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(made, {key: str(value) for key, value in metadata.items()})
    onnx.checker.check_model(made)
    return made.SerializeToString()


def constant(outputs, input_shape=(1, 3, HEIGHT, WIDTH), **metadata):
    """A network that gives these arrays, whatever it sees."""
    arrays = {f"c{index}": np.float32(x) for index, x in enumerate(outputs)}
    nodes = [helper.make_node("Identity", [name], [f"out_{name}"]) for name in arrays]
    shapes = {f"out_{name}": x.shape for name, x in arrays.items()}
    return model(nodes, arrays, {"images": input_shape}, shapes, metadata)


def discs(task="detect"):
    """The finest level scores each colour where its mean over a disc's square is highest."""
    node, count = helper.make_node, cells()
    x, y = (8 * each.ravel() + 4 for each in np.meshgrid(range(WIDTH // 8), range(HEIGHT // 8)))
    one = np.ones_like(x)

    def columns(*rows):
        return np.pad(np.float32(rows), [(0, 0), (0, count - len(x))])[None]

    constants = {
        "contrast": np.float32(1.5 * np.eye(3) - 0.5).reshape(3, 3, 1, 1),
        "flat": np.int64([1, 3, -1]),
        "coarser": np.int64([0, 0, 0, 0, 0, count - len(x)]),
        "boxes": columns(x, y, 2 * RADIUS * one, 2 * RADIUS * one),
    }
    window = {"kernel_shape": [48, 48], "strides": [8, 8], "pads": [20] * 4, "count_include_pad": 1}
    nodes = [
        node("Conv", ["images", "contrast"], ["colours"]),
        node("Relu", ["colours"], ["pure"]),
        node("AveragePool", ["pure"], ["means"], **window),
        node("MaxPool", ["means"], ["best"], kernel_shape=[5, 5], pads=[2] * 4),
        node("Equal", ["means", "best"], ["is_peak"]),
        node("Cast", ["is_peak"], ["peaks"], to=TensorProto.FLOAT),
        node("Mul", ["means", "peaks"], ["grid"]),
        node("Reshape", ["grid", "flat"], ["finest"]),
        node("Pad", ["finest", "coarser"], ["scores"]),
    ]
    parts, outputs = ["boxes", "scores"], {"output0": [1, 7, count]}
    metadata = {"task": task, "names": dict(enumerate(NAMES)), "imgsz": [HEIGHT, WIDTH]}
    if task == "segment":  # Each colour has a prototype, and the scores are their coefficients.
        constants |= {"half": np.float32(0.45), "more": np.int64([0, 0, 0, 0, 29, 0])}
        constants |= {"unused": np.int64([0, 0, 0, 0, 0, 29, 0, 0])}
        nodes += [
            node("AveragePool", ["pure"], ["small"], kernel_shape=[4, 4], strides=[4, 4]),
            node("Sub", ["small", "half"], ["signed"]),
            node("Pad", ["signed", "unused"], ["output1"]),
            node("Pad", ["scores", "more"], ["extras"]),
        ]
        outputs = {"output0": [1, 39, count], "output1": [1, 32, HEIGHT // 4, WIDTH // 4]}
    if task == "pose":  # The points are the centre, the top and the bottom.
        constants["extras"] = columns(x, y, one, x, y - RADIUS, one, x, y + RADIUS, one)
        outputs, metadata["kpt_shape"] = {"output0": [1, 16, count]}, [3, 3]
    nodes.append(node("Concat", parts + ["extras"] * (task != "detect"), ["output0"], axis=1))
    return model(nodes, constants, {"images": [1, 3, HEIGHT, WIDTH]}, outputs, metadata)


if __name__ == "__main__":
    for task, path in demo.TOY_MODELS.items():
        path.write_bytes(discs(task))
