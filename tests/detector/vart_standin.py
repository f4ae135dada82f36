"""A stand-in for `vart.Runner`, written from the source of Vitis AI 2.5. No DPU is involved.

It keeps to runner_py_module.cpp, dpu_runner_ddr.cpp and XIR's wrapper.cpp: a tensor has `name`,
`dims`, `dtype`, `has_attr` and `get_attr`; `execute_async` takes lists of writable int8 or float32
buffers in the tensors' order, does all the work in buffers of its own, and gives (job, status);
`wait` takes that pair. Where VART would abort or overrun a buffer, this fails an assertion.
"""

import threading
import time

import numpy as np


class Tensor:
    def __init__(self, name, dims, fix_point, dtype="xint8"):
        self.name, self.dims, self.dtype = name, list(dims), dtype
        self._attrs = {} if fix_point is None else {"fix_point": fix_point}

    def has_attr(self, name):
        return name in self._attrs

    def get_attr(self, name):
        return self._attrs[name]


class Runner:
    """Its int8 logits are noise that is seeded by every byte of its one input buffer."""

    def __init__(self, size, shapes, fix_points, seconds=0.0):
        self.inputs = [Tensor("image", (1, size[1], size[0], 3), 6)]
        pairs = enumerate(zip(shapes, fix_points, strict=True))
        self.outputs = [Tensor(f"head{index}", *pair) for index, pair in pairs]
        self.seconds, self.status = seconds, 0
        self._input, self._busy = np.zeros(self.inputs[0].dims, np.int8), threading.Lock()

    def get_input_tensors(self):
        return list(self.inputs)

    def get_output_tensors(self):
        return list(self.outputs)

    def execute_async(self, inputs, outputs):
        assert self._busy.acquire(blocking=False)
        end = time.perf_counter() + self.seconds
        for array, tensor in zip(inputs + outputs, self.inputs + self.outputs, strict=True):
            view = memoryview(array)
            assert view.format == "b" and view.c_contiguous and not view.readonly
            assert view.nbytes == np.prod(tensor.dims)
        self._input[...] = inputs[0]
        heads = self.logits(self._input)
        time.sleep(max(end - time.perf_counter(), 0))
        for array, head in zip(outputs, heads, strict=True):
            array[...] = head
        self._busy.release()
        return 1, 0

    def wait(self, job):
        assert job == (1, 0)
        return self.status

    def logits(self, x):
        rng = np.random.default_rng(int(x.view(np.uint8).sum()))
        return [
            (rng.normal(-2.5, 1.5, each.dims) * 2 ** each.get_attr("fix_point"))
            .clip(-128, 127)
            .astype(np.int8)
            for each in self.outputs
        ]
