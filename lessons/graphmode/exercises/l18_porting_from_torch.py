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
    Mistake,
    RunnableGraph,
    as_numbers,
    describe_shape,
    expect_close,
    is_close,
    placeholder_like,
    random_floats,
    require_tensor,
    tf,
)

# An output sums dozens of float32 products, and may happen to land near zero.
ATOL = 1e-4

RESHAPED = Mistake(
    "reshaped",
    "your array has a new shape, but its numbers are in their old order",
    "`reshape` cuts the same run of numbers in new places. Here the axes themselves have to "
    "move, each taking its numbers along.",
)
NOT_CONVERTED = Mistake(
    "not_converted",
    "your array is still in Torch's layout",
    "`transpose` returns a new array and leaves the old one as it was. Return the new one.",
)
HEIGHT_WIDTH_SWAPPED = Mistake(
    "height_width_swapped",
    "height and width have changed places",
    "Height comes before width in every layout of this lesson. Reversing all the axes, as `.T` "
    "does, also reverses those two, and on a square the shape does not show it.",
)
CHANNELS_SWAPPED = Mistake(
    "channels_swapped",
    "the kernel's input and output channels have changed places",
    "Read the table again, in the row for this kind of convolution: Torch puts `out` first for "
    "one kind and `in` first for the other.",
)
WRONG_DIRECTION = Mistake(
    "wrong_direction",
    "your order of axes is the one that leads from TensorFlow back to Torch",
    "The k-th number given to `transpose` says where new axis k comes from, not where old "
    "axis k goes.",
)
AXES_MISORDERED = Mistake(
    "axes_misordered",
    "your array has whole axes, but in another order than the layout asks for",
    "Images and kernels have different layouts, and so has each library. Write the letters of "
    "both layouts from the table, one above the other, and match them up.",
)
AXES_DROPPED = Mistake(
    "axes_dropped",
    "your array has lost its axes of size 1",
    "A layer with one channel still has an axis for it. `squeeze` removes those.",
)
TORCH_METHOD = Mistake(
    "torch_method",
    "your function treats its argument as a Torch tensor",
    "It is a NumPy array already. NumPy's word for `permute` is `transpose`, which takes the "
    "whole new order and not just two axes to exchange.",
)
TENSOR_FOR_ARRAY = Mistake(
    "tensor_for_array",
    "your function returns a tensor, and the port should be a NumPy array",
    "Weights are converted once, before there is any graph. NumPy can move axes too.",
)
NEEDLESS_TURN = Mistake(
    "needless_turn",
    "the kernel is turned by 180 degrees",
    "Torch and TensorFlow agree on which way up a kernel lies, for both kinds of convolution. "
    "Only an engine that inserts zeros needs the turn.",
)
_ARRAY_ERRORS = {
    TORCH_METHOD: r"ndarray' object has no attribute '(permute|detach|numpy|contiguous)'"
}


def channels_last(images: np.ndarray) -> np.ndarray:
    return np.moveaxis(images, 1, -1)


def kernel_case(seed: int, *shape: int) -> Case:
    return Case(f"a kernel of shape {list(shape)}", kernel=random_floats(seed, *shape))


def _ported(answer: Answer, *arguments: object) -> object:
    """Call the answer as a notebook cell would, so that it may go through eager tensors."""
    with eager_mode():
        ported = answer(*arguments)
    if tf.is_tensor(ported):
        raise Failed(TENSOR_FOR_ARRAY)
    return ported


def _reordered(array: np.ndarray) -> list[tuple[Mistake, np.ndarray]]:
    return [(AXES_MISORDERED, array.transpose(order)) for order in permutations(range(4))]


def _expect_equal_outputs(
    ported: np.ndarray,
    original: np.ndarray,
    shape: tuple[int, ...],
    gives_torchs_output: Callable[[np.ndarray], bool],
    repairs: Iterable[tuple[Mistake, np.ndarray]],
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
        detail = f"expected {describe_shape(shape)}, got {describe_shape(ported.shape)}"
    if is_close(ported, original):
        raise Failed(NOT_CONVERTED, detail)
    # Moving an axis of size 1 also leaves the numbers in their order.
    if 1 not in original.shape and is_close(ported.ravel(), original.ravel()):
        raise Failed(RESHAPED, detail)
    raise Failed(next((mistake for mistake, fixed in repairs if works(fixed)), why), detail)


def _array_like(graph: RunnableGraph, original: np.ndarray) -> np.ndarray:
    array = as_numbers(graph["ported"]).astype(np.float32)
    if array.ndim == original.ndim:
        return array
    detail = f"got {describe_shape(array.shape)}"
    if sorted(array.shape) == sorted(original.squeeze().shape):
        raise Failed(AXES_DROPPED, detail)
    raise Failed(f"your array does not have {original.ndim} axes", detail)


class TorchConvToTf(Exercise):
    points = 1
    hints = (
        "Number Torch's axes: out is 0, in is 1, h is 2, w is 3. Which should come first now?",
        "Go through TensorFlow's layout from left to right, and write each axis's old number.",
    )
    errors = _ARRAY_ERRORS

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
            (HEIGHT_WIDTH_SWAPPED, ported.swapaxes(0, 1)),
            (CHANNELS_SWAPPED, ported.swapaxes(2, 3)),
            (WRONG_DIRECTION, ported.swapaxes(0, 1).swapaxes(2, 3)),
            (NEEDLESS_TURN, np.flip(ported, (0, 1))),
            *_reordered(ported),
        ]
        shape = (h, w, inputs, outputs)
        _expect_equal_outputs(ported, case.kernel, shape, gives_torchs_output, repairs)


SAME_PADDING = Mistake(
    "same_padding",
    'your layer pads as "SAME" does',
    '"SAME" chooses its own amount, and treats the bottom and right differently from the top '
    "and left when that amount is odd. Torch uses the amount it is given, on both sides.",
)
PADDING_IGNORED = Mistake(
    "padding_ignored",
    "your output is the one for a padding of 0",
    "`padding` changes both the size of the output and where each window lies. Check that it "
    "reaches the tensor that you return.",
)
PADDING_ON_ONE_SIDE = Mistake(
    "padding_on_one_side",
    "the padding is not applied to both sides of each axis",
    "Torch's pair is (rows, columns), and each number counts twice. A pair in `tf.pad` is "
    "(before, after), for one axis.",
)
PAIR_REVERSED = Mistake(
    "pair_reversed",
    "the two numbers of the stride or of the padding have changed places",
    "The first belongs to the height, which is axis 1 of an NHWC tensor, and the second to "
    "the width.",
)
PADDED_TWICE = Mistake(
    "padded_twice",
    '"SAME" adds a second border around your own',
    "Once the zeros are in place, the convolution itself should add none.",
)
ONE_NUMBER_FOR_BOTH = Mistake(
    "one_number_for_both",
    "height and width get the same stride, or the same padding",
    "Each is a pair, and its two numbers may differ. `tf.nn.conv2d` accepts a pair as its stride.",
)
PAIRS_MISSING = Mistake(
    "pairs_missing",
    "`tf.pad` is not given one pair for each of the four axes",
    "The batch and the channels need a pair too, although nothing is added to them.",
)
PADDED_LIKE_NCHW = Mistake(
    "padded_like_nchw",
    "your images and your kernel disagree about the number of channels",
    "The images are NHWC, so the channels are the last axis. Padding the last two axes, as one "
    "would in Torch, adds channels.",
)
NUMBER_FOR_PADDING = Mistake(
    "number_for_padding",
    "TensorFlow's `padding` argument is given Torch's numbers as they are",
    'That argument is "SAME", "VALID", or a (before, after) pair for each of the four axes.',
)
_NUMBER_FOR_PADDING = r"attr 'padding'|`?padding`? is a list|argument 'padding'"


def layer_case(
    seed: int, images: tuple[int, ...], kernel: tuple[int, ...], stride: Pair, padding: Pair
) -> Case:
    """`images` is an NHWC shape, and `kernel` a shape in the layout that the answer receives."""
    return Case(
        f"images {list(images)}, kernel {list(kernel)}, stride {stride} and padding {padding}",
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
    hints = (
        "Which of TensorFlow's two named paddings adds nothing of its own?",
        "Put the zeros there yourself first. `tf.pad` wants a pair for each of N, H, W and C.",
    )
    errors = {
        NUMBER_FOR_PADDING: _NUMBER_FOR_PADDING,
        PADDED_LIKE_NCHW: r"[Dd]epth of input|input depth",
        PAIRS_MISSING: r"must be rank \d but is rank \d for .*Pad",
    }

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
            SAME_PADDING: output(*same),
            PADDING_IGNORED: output((0, 0), (0, 0)),
            PADDING_ON_ONE_SIDE: (
                output((p, 0), (q, 0)),
                output((0, p), (0, q)),
                output((p, q), (p, q)),
            ),
            PAIR_REVERSED: (
                output((q, q), (p, p)),
                output((p, p), (q, q), stride[::-1]),
                output((q, q), (p, p), stride[::-1]),
            ),
            PADDED_TWICE: output(
                *[(n + a, n + b) for n, (a, b) in zip((p, q), again, strict=True)]
            ),
            ONE_NUMBER_FOR_BOTH: (
                output((p, p), (p, p)),
                output((p, p), (q, q), (stride[0], stride[0])),
                output((p, p), (p, p), (stride[0], stride[0])),
            ),
        }
        expected = channels_last(torch_conv2d(images, planes, stride, case.padding))
        result = graph.run("output", x=case.images, kernel=case.kernel)
        expect_close(result, expected, "your output", unless=unless, atol=ATOL)


FIXED_BATCH = Mistake(
    "fixed_batch",
    "the batch size in your `output_shape` is not that of the images",
    "It is unknown while you build, and this op takes neither None nor -1 for it. Lesson 3 "
    "showed how to ask for a size when the graph runs.",
)
OUTPUT_SHAPE = Mistake(
    "output_shape",
    "your `output_shape` does not fit the images, the kernel and the stride",
    'With "VALID" it is the whole canvas, before anything is cut off: the room for all the '
    "stamps, and then the number of output channels.",
)
SAME_CANVAS = Mistake(
    "same_canvas",
    'your transposed convolution uses "SAME"',
    "That is this op's default, and it cuts off a border of its own choosing. The lesson's "
    "canvas was made with the other kind of padding.",
)
EMPTY_CROP = Mistake(
    "empty_crop",
    "your output is empty when a padding is 0",
    "The slice `0:-0` is `0:0`. Count the end of the slice from the start of the axis.",
)
KERNEL_LAYOUT = Mistake(
    "kernel_layout",
    "the kernel's axes do not fit the channels of the images or of the output",
    "The kernel arrives in Torch's layout, and TensorFlow's transposed convolution wants "
    "`[h, w, out, in]`. The last number of `output_shape` is that `out`.",
)


class TorchTransposedConv(Exercise):
    points = 3
    hints = (
        "There are three steps: the kernel's layout, the whole canvas, and cutting its border off.",
        "A stamp starts every `stride` pixels, and the last one needs a whole kernel's room.",
        "`output_shape` may mix tensors and ints. Try your slice with a padding of 0.",
    )
    errors = {
        FIXED_BATCH: r"same batch size|Dimension -1 must be|None values not|convert.*\bNone\b",
        NUMBER_FOR_PADDING: _NUMBER_FOR_PADDING,
        KERNEL_LAYOUT: r"filter.*depth|depth.*filter|must be equal.*input shapes: \[4\]",
        OUTPUT_SHAPE: r"Size of out_backprop doesn't match",
    }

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
                raise Failed(SAME_CANVAS) from error
            raise

    def _compare(self, graph: RunnableGraph, case: Case) -> None:
        images, kernel = np.moveaxis(case.images, -1, 1), case.kernel

        def output(kernel: np.ndarray = kernel, padding: Pair = case.padding) -> np.ndarray:
            return channels_last(torch_conv_transpose2d(images, kernel, case.stride, padding))

        inputs, outputs, h, w = kernel.shape
        canvas, (p, q) = output(padding=(0, 0)), case.padding
        _, height, width, _ = canvas.shape
        unless = {
            PADDING_IGNORED: canvas,
            PADDING_ON_ONE_SIDE: (canvas[:, p:, q:], canvas[:, : height - p, : width - q]),
            PAIR_REVERSED: output(padding=(q, p)),
            NEEDLESS_TURN: output(np.flip(kernel, (2, 3))),
            HEIGHT_WIDTH_SWAPPED: output(kernel.swapaxes(2, 3)),
            CHANNELS_SWAPPED: output(kernel.swapaxes(0, 1)) if inputs == outputs else (),
            RESHAPED: output(_planes(kernel.reshape(h, w, outputs, inputs))),
        }
        result = graph.run("output", x=case.images)
        if np.ndim(result) == 4 and not result.size and 0 in case.padding:
            raise Failed(EMPTY_CROP, f"got {describe_shape(result.shape)}")
        expect_close(result, output(), "your output", unless=unless, atol=ATOL)


NOT_TURNED = Mistake(
    "not_turned",
    "the layout is right, but the kernel is not turned",
    "A window that slides over a lone pixel meets the kernel's last entry first, so this engine "
    "writes the kernel out backwards. Make up for that in advance.",
)
MIRRORED = Mistake(
    "mirrored",
    "the kernel is mirrored along one axis only",
    "A turn by 180 degrees reverses the rows and the columns.",
)
CHANNELS_REVERSED = Mistake(
    "channels_reversed",
    "the order of the channels is reversed",
    "Only height and width take part in the turn. Check which axes those are at the moment you "
    "flip, and note that `np.flip` with no axes flips them all.",
)


class TorchTransposedToMetal(Exercise):
    points = 2
    hints = (
        "There are two jobs, the layout and the turn. Where does `in` start out this time?",
        "`np.flip(array, axis=(a, b))` reverses two axes. Their numbers change when you transpose.",
    )
    errors = _ARRAY_ERRORS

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
            (NOT_TURNED, np.rot90(ported, 2, (1, 2))),
            (HEIGHT_WIDTH_SWAPPED, ported.swapaxes(1, 2)),
            (CHANNELS_SWAPPED, ported.swapaxes(0, 3)),
        ]
        for count in range(1, 5):
            for axes in combinations(range(4), count):
                mistake = CHANNELS_REVERSED if {0, 3} & set(axes) else MIRRORED
                repairs.append((mistake, np.flip(ported, axes)))
        reordered = _reordered(ported)
        repairs += reordered + [(why, np.rot90(array, 2, (1, 2))) for why, array in reordered]
        shape = (outputs, h, w, inputs)
        _expect_equal_outputs(ported, case.kernel, shape, gives_torchs_output, repairs)


FLATTEN_ORDER = Mistake(
    "flatten_order",
    "your matrix is Torch's, transposed, with the features in Torch's order",
    "Torch's features come channel by channel, and TensorFlow's pixel by pixel. Each weight has "
    "to move to where its feature now stands.",
)
UNITS_FIRST = Mistake(
    "units_first",
    "the features are in the right order, but the matrix has a row for each unit",
    "That suits Torch's `x @ weight.T`. TensorFlow's layer is `x @ weights`.",
)
UNITS_RESHAPED = Mistake(
    "units_reshaped",
    "the weights of different units are mixed together",
    "The units start as the first axis and end as the last. `reshape` cannot move them there: it "
    "may only unfold or flatten the features.",
)
LEFT_UNFOLDED = Mistake(
    "left_unfolded",
    "your array still has an axis each for height, width and channels",
    "A dense layer multiplies by a matrix. Flatten those three again once they are in order.",
)
UNFOLDED_WRONGLY = Mistake(
    "unfolded_wrongly",
    "Torch's features are unfolded as though they were in TensorFlow's order",
    "`reshape` can only undo the flattening that really took place. Torch flattened "
    "`[channels, height, width]`.",
)


def linear_case(seed: int, units: int, *sizes: int) -> Case:
    weight = random_floats(seed, units, int(np.prod(sizes)))
    label = "{} units after {} channels of {}×{} pixels".format(units, *sizes)
    return Case(label, weight=weight, sizes=sizes)


class TorchLinearToTf(Exercise):
    points = 2
    hints = (
        "One row of `weight` has a number for each feature. What shape had the features before "
        "Torch flattened them?",
        "A dense layer over a whole image is a convolution whose kernel is as large as the image. "
        "Unfold, move the axes, and flatten again.",
    )
    errors = _ARRAY_ERRORS

    def cases(self) -> list[Case]:
        return [linear_case(20, 5, 2, 3, 4), linear_case(21, 1, 3, 2, 2)]

    def probe(self, answer: Answer, case: Case) -> Evidence:
        return Evidence(ported=_ported(answer, case.weight, *case.sizes))

    def judge(self, graph: RunnableGraph, case: Case) -> None:
        unfolded = as_numbers(graph["ported"])
        if sorted(unfolded.shape) == sorted([len(case.weight), *case.sizes]):
            raise Failed(LEFT_UNFOLDED, f"got {describe_shape(unfolded.shape)}")
        ported = _array_like(graph, case.weight)
        units, count = case.weight.shape
        channels, height, width = case.sizes
        images = random_floats(0, 2 * count, *case.sizes)
        expected = images.reshape(-1, count) @ case.weight.T

        def gives_torchs_output(weights: np.ndarray) -> bool:
            return is_close(channels_last(images).reshape(-1, count) @ weights, expected, atol=ATOL)

        shape, repairs = (count, units), [(UNITS_FIRST, ported.T)]
        if ported.shape == shape and not gives_torchs_output(ported):
            if is_close(ported, case.weight.T):
                raise Failed(FLATTEN_ORDER)
            misread = case.weight.T.reshape(height, width, channels, units)
            if is_close(ported, np.moveaxis(misread, 2, 0).reshape(shape)):
                raise Failed(UNFOLDED_WRONGLY)
            units_last = case.weight.reshape(channels, -1, units)
            if is_close(ported, units_last.swapaxes(0, 1).reshape(shape)):
                raise Failed(UNITS_RESHAPED)
            repairs.append((UNITS_RESHAPED, ported.reshape(units, count).T))
            swapped = ported.reshape(width, height, -1).swapaxes(0, 1)
            repairs.append((HEIGHT_WIDTH_SWAPPED, swapped.reshape(shape)))
        _expect_equal_outputs(ported, case.weight, shape, gives_torchs_output, repairs)
