"""Checks for lesson 18: a port is right when its outputs equal Torch's.

No reference here knows the right order of axes. It works out the right array from what Torch's
layer gives for images with a single 1 in them.
"""

from itertools import combinations, permutations
from typing import Any

import numpy as np

from graphmode.base.tensorflow_private import eager_mode
from graphmode.checking.runnable import GraphError
from graphmode.checking.subjects.convolution import (
    Pair,
    torch_conv2d,
    torch_conv_transpose2d,
    zero_inserting_engine,
)
from graphmode.checking.toolkit import (
    Answer,
    Case,
    Dial,
    Dialled,
    Evidence,
    Failed,
    Formula,
    RunnableGraph,
    as_numbers,
    is_close,
    random_floats,
    say,
    tf,
)

# An output sums dozens of float32 products, and may happen to land near zero.
ATOL = 1e-4


def channels_last(images: np.ndarray) -> np.ndarray:
    return np.moveaxis(images, 1, -1)


def kernel_case(seed: int, *shape: int) -> Case:
    return Case(say("a kernel of shape {}", list(shape)), kernel=random_floats(seed, *shape))


def _lone_pixels(channels: int, height: int, width: int) -> np.ndarray:
    """One Torch image for each number of an NHWC image, with a 1 there and zeros elsewhere."""
    return np.moveaxis(np.eye(channels * height * width).reshape(-1, height, width, channels), 3, 1)


class _Port(Dialled):
    what, reported = "your array", True

    def probe(self, answer: Answer, case: Case) -> Evidence:
        given = [case.weight, *case.sizes] if hasattr(case, "sizes") else [case.kernel]
        # As in a notebook cell, so that the answer may go through eager tensors.
        with eager_mode():
            ported = answer(*given)
        if tf.is_tensor(ported):
            raise Failed("tensor_for_array")
        return Evidence(ported=ported)

    def measure(self, graph: RunnableGraph, case: Case) -> Any:
        return as_numbers(graph["ported"])

    def symptom(self, graph: RunnableGraph, case: Case, seen: Any) -> str | None:
        arrays = (case.kernel, self.predict(Dial(), case))
        moved = (array.transpose(order) for array in arrays for order in permutations(range(4)))
        return "axes_misordered" if any(is_close(seen, array) for array in moved) else None

    def _finished(self, dial: Dial, array: np.ndarray, given: np.ndarray) -> np.ndarray:
        array = dial(array, not_converted=given, reshaped=given.reshape(array.shape))
        return dial(array, axes_dropped=array.squeeze())


class TorchConvToTf(_Port):
    points = 1

    def cases(self) -> list[Case]:
        return [kernel_case(1, 4, 5, 2, 3), kernel_case(2, 2, 2, 3, 3), kernel_case(3, 3, 1, 1, 2)]

    def reference(self, dial: Dial, kernel: np.ndarray) -> Any:
        outputs, inputs, h, w = kernel.shape
        array = torch_conv2d(_lone_pixels(inputs, h, w), kernel).reshape(h, w, inputs, outputs)
        array = dial(array, needless_turn=np.flip(array, (0, 1)))
        array = dial(
            array,
            height_width_swapped=array.swapaxes(0, 1),
            channels_swapped=array.swapaxes(2, 3),
            wrong_direction=array.swapaxes(0, 1).swapaxes(2, 3),
        )
        return self._finished(dial, array, kernel)


def layer_case(
    seed: int, images: tuple[int, ...], kernel: tuple[int, ...], stride: Pair, padding: Pair
) -> Case:
    """`images` is an NHWC shape, and `kernel` a shape in the layout that the answer receives."""
    label = "images {}, kernel {}, stride {} and padding {}"
    arrays = {"images": random_floats(seed, *images), "kernel": random_floats(seed + 1, *kernel)}
    label = say(label, list(images), list(kernel), stride, padding)
    return Case(label, **arrays, stride=stride, padding=padding)


def _planes(kernel: np.ndarray) -> np.ndarray:
    """A TensorFlow kernel's planes of weights, collected one by one for the Torch reference."""
    *_, inner, outer = kernel.shape
    return np.array([[kernel[..., a, b] for a in range(inner)] for b in range(outer)])


def _same_padding(size: int, window: int, stride: int) -> Pair:
    total = max((size - 1) // stride * stride + window - size, 0)
    return total // 2, total - total // 2


class TorchPaddedConv(Formula):
    points, what, atol = 2, "your output", ATOL
    fed, batched = ("images", "kernel"), ("images",)

    def cases(self) -> list[Case]:
        return [
            layer_case(4, (2, 6, 6, 2), (3, 3, 2, 3), (2, 2), (1, 1)),
            layer_case(8, (1, 7, 4, 1), (3, 2, 1, 2), (2, 1), (2, 1)),
            layer_case(6, (3, 5, 8, 3), (2, 3, 3, 2), (1, 3), (0, 2)),
        ]

    def reference(self, dial: Dial, images: Any, kernel: Any, stride: Pair, padding: Pair) -> Any:
        (s, t), (p, q) = stride, padding
        s, t, p, q = dial(
            [s, t, p, q],
            pair_reversed=([s, t, q, p], [t, s, p, q], [t, s, q, p]),
            one_number_for_both=([s, t, p, p], [s, s, p, q], [s, s, p, p]),
        )
        stride = dial((s, t), stride_ignored=[1, 1])

        def bordered(images: np.ndarray, borders: Any) -> np.ndarray:
            return np.pad(images, [(0, 0), *borders, (0, 0)])

        def same(images: np.ndarray) -> list[Pair]:
            return [*map(_same_padding, images.shape[1:3], kernel.shape, stride)]

        borders = dial(
            [(p, p), (q, q)],
            same_padding=same(images),
            padding_ignored=[(0, 0), (0, 0)],
            padding_on_one_side=([(p, 0), (q, 0)], [(0, p), (0, q)], [(p, q), (p, q)]),
        )
        images = bordered(images, borders)
        images = dial(images, padded_twice=bordered(images, same(images)))
        return channels_last(torch_conv2d(np.moveaxis(images, -1, 1), _planes(kernel), stride))


class TorchTransposedConv(Formula):
    points, what, atol = 3, "your output", ATOL
    fed = batched = ("images",)

    def cases(self) -> list[Case]:
        return [
            layer_case(10, (2, 3, 3, 2), (2, 2, 3, 3), (2, 2), (1, 1)),
            layer_case(12, (3, 2, 4, 3), (3, 2, 2, 5), (3, 2), (0, 2)),
            layer_case(14, (1, 4, 2, 1), (1, 3, 4, 2), (2, 1), (1, 0)),
        ]

    def reference(self, dial: Dial, images: Any, kernel: Any, stride: Pair, padding: Pair) -> Any:
        inputs, outputs, h, w = kernel.shape
        laid = dial(
            kernel,
            height_width_swapped=kernel.swapaxes(2, 3),
            channels_swapped=kernel.swapaxes(0, 1),
            reshaped=_planes(kernel.reshape(h, w, outputs, inputs)),
        )
        if laid.shape != kernel.shape:
            raise ValueError("the kernel does not fit the canvas")
        laid = dial(laid, needless_turn=np.flip(laid, (2, 3)))
        canvas = channels_last(torch_conv_transpose2d(np.moveaxis(images, -1, 1), laid, stride))
        (_, height, width, _), (p, q) = canvas.shape, dial(padding, pair_reversed=[*padding[::-1]])
        return dial(
            canvas[:, p : height - p, q : width - q],
            padding_ignored=canvas,
            padding_on_one_side=(canvas[:, p:, q:], canvas[:, : height - p, : width - q]),
            padding_added=np.pad(canvas, [(size, size) for size in (0, p, q, 0)]),
            empty_crop=canvas[:, p:-p, q:-q],
        )

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        try:
            super().judge(graph, case)
        except (Failed, GraphError) as error:
            layers = (graph.nodes[op.node] for op in graph.find("Conv2DBackpropInput"))
            if any(node.attr["padding"].s == b"SAME" for node in layers):
                raise Failed("same_canvas") from error
            raise


class TorchTransposedToMetal(_Port):
    points = 2

    def cases(self) -> list[Case]:
        shapes = [(4, 5, 2, 3), (2, 2, 3, 3), (1, 3, 4, 1)]
        return [kernel_case(seed, *shape) for seed, shape in enumerate(shapes, 16)]

    def reference(self, dial: Dial, kernel: np.ndarray) -> Any:
        inputs, outputs, h, w = kernel.shape
        # With its entries numbered, a kernel shows where the engine puts each of them.
        numbered = np.arange(kernel.size).reshape(outputs, h, w, inputs)
        pixels, array = _lone_pixels(inputs, 1, 1), np.zeros(numbered.shape)
        places = zero_inserting_engine(pixels, numbered).astype(int)
        array.put(places, torch_conv_transpose2d(pixels, kernel))
        subsets = (axes for count in range(1, 5) for axes in combinations(range(4), count))
        flips = {axes: np.flip(array, axes) for axes in subsets}
        array = dial(
            array,
            not_turned=flips[1, 2],
            mirrored=(flips[1,], flips[2,]),
            channels_reversed=tuple(flips[axes] for axes in flips if {0, 3} & set(axes)),
        )
        array = dial(
            array, height_width_swapped=array.swapaxes(1, 2), channels_swapped=array.swapaxes(0, 3)
        )
        return self._finished(dial, array, kernel)


def linear_case(seed: int, units: int, *sizes: int) -> Case:
    weight = random_floats(seed, units, int(np.prod(sizes)))
    label = say("{} units after {} channels of {}×{} pixels", units, *sizes)
    return Case(label, weight=weight, sizes=sizes)


class TorchLinearToTf(_Port):
    points = 2

    def cases(self) -> list[Case]:
        return [linear_case(20, 5, 2, 3, 4), linear_case(21, 1, 3, 2, 2)]

    def reference(self, dial: Dial, weight: np.ndarray, sizes: Any) -> Any:
        (units, count), (channels, height, width) = weight.shape, sizes
        array = _lone_pixels(*sizes).reshape(count, count) @ weight.T
        misread = weight.T.reshape(height, width, channels, units)
        array = dial(
            array,
            flatten_order=weight.T,
            unfolded_wrongly=(np.moveaxis(misread, 2, 0), np.moveaxis(misread, 0, 2)),
            height_width_swapped=array.reshape(height, width, -1).swapaxes(0, 1),
        ).reshape(count, units)
        mixed = (array.T, weight.reshape(channels, -1, units).swapaxes(0, 1))
        array = dial(array, units_reshaped=mixed).reshape(count, units)
        array = dial(array, units_first=array.T, left_unfolded=array.reshape(misread.shape))
        return self._finished(dial, array, weight)

    def symptom(self, graph: RunnableGraph, case: Case, seen: Any) -> str | None:
        unfolded = case.weight.reshape(-1, *case.sizes)
        if sorted(seen.shape) == sorted(unfolded.shape):
            return "left_unfolded"
        moved = (unfolded.transpose(order).ravel() for order in permutations(range(4)))
        return "axes_misordered" if any(is_close(seen.ravel(), one) for one in moved) else None
