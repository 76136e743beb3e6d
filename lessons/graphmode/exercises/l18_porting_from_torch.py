"""Checks for lesson 18: a port is right when its outputs equal Torch's.

No judge here knows the right order of axes. It tries the student's array, and names a mistake
when undoing that mistake would make the outputs equal.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, permutations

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
    Evidence,
    Exercise,
    Failed,
    RunnableGraph,
    as_numbers,
    describe_shape,
    expect_close,
    is_close,
    placeholder_like,
    random_floats,
    require_tensor,
    say,
    tf,
)

# An output sums dozens of float32 products, and may happen to land near zero.
ATOL = 1e-4


def channels_last(images: np.ndarray) -> np.ndarray:
    return np.moveaxis(images, 1, -1)


def kernel_case(seed: int, *shape: int) -> Case:
    return Case(say("a kernel of shape {}", list(shape)), kernel=random_floats(seed, *shape))


def _ported(answer: Answer, *arguments: object) -> object:
    """Call the answer as a notebook cell would, so that it may go through eager tensors."""
    with eager_mode():
        ported = answer(*arguments)
    if tf.is_tensor(ported):
        raise Failed("tensor_for_array")
    return ported


def _reordered(array: np.ndarray) -> list[tuple[str, np.ndarray]]:
    return [("axes_misordered", array.transpose(order)) for order in permutations(range(4))]


def _expect_equal_outputs(
    ported: np.ndarray,
    original: np.ndarray,
    shape: tuple[int, ...],
    gives_torchs_output: Callable[[np.ndarray], bool],
    repairs: Iterable[tuple[str, np.ndarray]],
) -> None:
    """`repairs` pairs each mistake with what `ported` would be without it."""

    def works(candidate: np.ndarray) -> bool:
        return candidate.shape == shape and gives_torchs_output(candidate)

    if works(ported):
        return
    if ported.shape == shape:
        why, detail = "your array does not give Torch's output", "the shape is right"
    else:
        why = "your array has the wrong shape"
        detail = say("expected {}, got {}", describe_shape(shape), describe_shape(ported.shape))
    if is_close(ported, original):
        raise Failed("not_converted", detail)
    # Moving an axis of size 1 also leaves the numbers in their order.
    if 1 not in original.shape and is_close(ported.ravel(), original.ravel()):
        raise Failed("reshaped", detail)
    raise Failed(next((mistake for mistake, fixed in repairs if works(fixed)), why), detail)


def _array_like(graph: RunnableGraph, original: np.ndarray) -> np.ndarray:
    array = as_numbers(graph["ported"]).astype(np.float32)
    if array.ndim == original.ndim:
        return array
    detail = say("got {}", describe_shape(array.shape))
    if sorted(array.shape) == sorted(original.squeeze().shape):
        raise Failed("axes_dropped", detail)
    raise Failed(say("your array does not have {} axes", original.ndim), detail)


class TorchConvToTf(Exercise):
    points = 1

    def cases(self) -> list[Case]:
        return [kernel_case(1, 4, 5, 2, 3), kernel_case(2, 2, 2, 3, 3), kernel_case(3, 3, 1, 1, 2)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        ported = _ported(answer, case.kernel)
        images, kernel = (tf.placeholder(tf.float32, [None] * 4) for _ in range(2))
        output = tf.nn.conv2d(images, kernel, 1, "VALID")
        return Evidence(ported=ported, images=images, kernel=kernel, output=output)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        ported = _array_like(graph, case.kernel)
        outputs, inputs, h, w = case.kernel.shape
        # More windows than a filter has numbers, so only one kernel gives these outputs.
        images = random_floats(0, inputs, inputs, 2 * h + 1, 2 * w + 1)
        expected = channels_last(torch_conv2d(images, case.kernel))

        def gives_torchs_output(kernel: np.ndarray) -> bool:
            result = graph.run("output", images=channels_last(images), kernel=kernel)
            return is_close(result, expected, atol=ATOL)

        repairs = [
            ("height_width_swapped", ported.swapaxes(0, 1)),
            ("channels_swapped", ported.swapaxes(2, 3)),
            ("wrong_direction", ported.swapaxes(0, 1).swapaxes(2, 3)),
            ("needless_turn", np.flip(ported, (0, 1))),
            *_reordered(ported),
        ]
        shape = (h, w, inputs, outputs)
        _expect_equal_outputs(ported, case.kernel, shape, gives_torchs_output, repairs)


_NUMBER_FOR_PADDING = r"attr 'padding'|`?padding`? is a list|argument 'padding'"


def layer_case(
    seed: int, images: tuple[int, ...], kernel: tuple[int, ...], stride: Pair, padding: Pair
) -> Case:
    """`images` is an NHWC shape, and `kernel` a shape in the layout that the answer receives."""
    return Case(
        say(
            "images {}, kernel {}, stride {} and padding {}",
            list(images),
            list(kernel),
            stride,
            padding,
        ),
        images=random_floats(seed, *images),
        kernel=random_floats(seed + 1, *kernel),
        stride=stride,
        padding=padding,
    )


def _planes(kernel: np.ndarray) -> np.ndarray:
    """A TensorFlow kernel's planes of weights, collected one by one for the Torch reference."""
    *_, inner, outer = kernel.shape
    return np.array([[kernel[..., a, b] for a in range(inner)] for b in range(outer)])


def _same_padding(size: int, window: int, stride: int) -> Pair:
    total = max((size - 1) // stride * stride + window - size, 0)
    return total // 2, total - total // 2


class TorchPaddedConv(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            layer_case(4, (2, 6, 6, 2), (3, 3, 2, 3), (2, 2), (1, 1)),
            layer_case(8, (1, 7, 4, 1), (3, 2, 1, 2), (2, 1), (2, 1)),
            layer_case(6, (3, 5, 8, 3), (2, 3, 3, 2), (1, 3), (0, 2)),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.images, "x", batch=True)
        kernel = placeholder_like(case.kernel, "kernel")
        output = require_tensor(answer(x, kernel, case.stride, case.padding))
        return Evidence(x=x, kernel=kernel, output=output)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        images, stride = np.moveaxis(case.images, -1, 1), case.stride
        planes = _planes(case.kernel)

        def output(rows: Pair, columns: Pair, stride: Pair = stride) -> np.ndarray:
            padded = np.pad(images, [(0, 0), (0, 0), rows, columns])
            return channels_last(torch_conv2d(padded, planes, stride))

        p, q = case.padding
        same = map(_same_padding, images.shape[2:], case.kernel.shape[:2], stride)
        bordered = np.add(images.shape[2:], (2 * p, 2 * q))
        again = map(_same_padding, bordered, case.kernel.shape[:2], stride)
        unless = {
            "same_padding": output(*same),
            "padding_ignored": output((0, 0), (0, 0)),
            "padding_on_one_side": (
                output((p, 0), (q, 0)),
                output((0, p), (0, q)),
                output((p, q), (p, q)),
            ),
            "pair_reversed": (
                output((q, q), (p, p)),
                output((p, p), (q, q), stride[::-1]),
                output((q, q), (p, p), stride[::-1]),
            ),
            "padded_twice": output(
                *[(n + a, n + b) for n, (a, b) in zip((p, q), again, strict=True)]
            ),
            "one_number_for_both": (
                output((p, p), (p, p)),
                output((p, p), (q, q), (stride[0], stride[0])),
                output((p, p), (p, p), (stride[0], stride[0])),
            ),
        }
        expected = channels_last(torch_conv2d(images, planes, stride, case.padding))
        result = graph.run("output", x=case.images, kernel=case.kernel)
        expect_close(result, expected, "your output", unless=unless, atol=ATOL)


class TorchTransposedConv(Exercise):
    points = 3

    def cases(self) -> list[Case]:
        return [
            layer_case(10, (2, 3, 3, 2), (2, 2, 3, 3), (2, 2), (1, 1)),
            layer_case(12, (3, 2, 4, 3), (3, 2, 2, 5), (3, 2), (0, 2)),
            layer_case(14, (1, 4, 2, 1), (1, 3, 4, 2), (2, 1), (1, 0)),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        x = placeholder_like(case.images, "x", batch=True)
        output = require_tensor(answer(x, case.kernel, case.stride, case.padding))
        return Evidence(x=x, output=output)

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        try:
            self._compare(graph, case)
        except (Failed, GraphError) as error:
            layers = (node for node in graph.nodes.values() if node.op == "Conv2DBackpropInput")
            if any(node.attr["padding"].s == b"SAME" for node in layers):
                raise Failed("same_canvas") from error
            raise

    def _compare(self, graph: RunnableGraph, case: Case) -> None:
        images, kernel = np.moveaxis(case.images, -1, 1), case.kernel

        def output(kernel: np.ndarray = kernel, padding: Pair = case.padding) -> np.ndarray:
            return channels_last(torch_conv_transpose2d(images, kernel, case.stride, padding))

        inputs, outputs, h, w = kernel.shape
        canvas, (p, q) = output(padding=(0, 0)), case.padding
        _, height, width, _ = canvas.shape
        unless = {
            "padding_ignored": canvas,
            "padding_on_one_side": (canvas[:, p:, q:], canvas[:, : height - p, : width - q]),
            "pair_reversed": output(padding=(q, p)),
            "needless_turn": output(np.flip(kernel, (2, 3))),
            "height_width_swapped": output(kernel.swapaxes(2, 3)),
            "channels_swapped": output(kernel.swapaxes(0, 1)) if inputs == outputs else (),
            "reshaped": output(_planes(kernel.reshape(h, w, outputs, inputs))),
        }
        result = graph.run("output", x=case.images)
        if np.ndim(result) == 4 and not result.size and 0 in case.padding:
            raise Failed("empty_crop", say("got {}", describe_shape(result.shape)))
        expect_close(result, output(), "your output", unless=unless, atol=ATOL)


class TorchTransposedToMetal(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [
            kernel_case(16, 4, 5, 2, 3),
            kernel_case(17, 2, 2, 3, 3),
            kernel_case(18, 1, 3, 4, 1),
        ]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        return Evidence(ported=_ported(answer, case.kernel))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        ported = _array_like(graph, case.kernel)
        inputs, outputs, h, w = case.kernel.shape
        images, stride = random_floats(0, inputs, inputs, 3, 2), (2, 2)
        expected = torch_conv_transpose2d(images, case.kernel, stride)

        def gives_torchs_output(kernel: np.ndarray) -> bool:
            return is_close(zero_inserting_engine(images, kernel, stride), expected, atol=ATOL)

        repairs = [
            ("not_turned", np.rot90(ported, 2, (1, 2))),
            ("height_width_swapped", ported.swapaxes(1, 2)),
            ("channels_swapped", ported.swapaxes(0, 3)),
        ]
        for count in range(1, 5):
            for axes in combinations(range(4), count):
                mistake = "channels_reversed" if {0, 3} & set(axes) else "mirrored"
                repairs.append((mistake, np.flip(ported, axes)))
        reordered = _reordered(ported)
        repairs += reordered + [(why, np.rot90(array, 2, (1, 2))) for why, array in reordered]
        shape = (outputs, h, w, inputs)
        _expect_equal_outputs(ported, case.kernel, shape, gives_torchs_output, repairs)


def linear_case(seed: int, units: int, *sizes: int) -> Case:
    weight = random_floats(seed, units, int(np.prod(sizes)))
    label = "{} units after {} channels of {}×{} pixels".format(units, *sizes)
    return Case(label, weight=weight, sizes=sizes)


class TorchLinearToTf(Exercise):
    points = 2

    def cases(self) -> list[Case]:
        return [linear_case(20, 5, 2, 3, 4), linear_case(21, 1, 3, 2, 2)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        return Evidence(ported=_ported(answer, case.weight, *case.sizes))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        unfolded = as_numbers(graph["ported"])
        if sorted(unfolded.shape) == sorted([len(case.weight), *case.sizes]):
            raise Failed("left_unfolded", say("got {}", describe_shape(unfolded.shape)))
        ported = _array_like(graph, case.weight)
        units, count = case.weight.shape
        channels, height, width = case.sizes
        images = random_floats(0, 2 * count, *case.sizes)
        expected = images.reshape(-1, count) @ case.weight.T

        def gives_torchs_output(weights: np.ndarray) -> bool:
            return is_close(channels_last(images).reshape(-1, count) @ weights, expected, atol=ATOL)

        shape, repairs = (count, units), [("units_first", ported.T)]
        if ported.shape == shape and not gives_torchs_output(ported):
            if is_close(ported, case.weight.T):
                raise Failed("flatten_order")
            misread = case.weight.T.reshape(height, width, channels, units)
            if is_close(ported, np.moveaxis(misread, 2, 0).reshape(shape)):
                raise Failed("unfolded_wrongly")
            units_last = case.weight.reshape(channels, -1, units)
            if is_close(ported, units_last.swapaxes(0, 1).reshape(shape)):
                raise Failed("units_reshaped")
            repairs.append(("units_reshaped", ported.reshape(units, count).T))
            swapped = ported.reshape(width, height, -1).swapaxes(0, 1)
            repairs.append(("height_width_swapped", swapped.reshape(shape)))
        _expect_equal_outputs(ported, case.weight, shape, gives_torchs_output, repairs)
