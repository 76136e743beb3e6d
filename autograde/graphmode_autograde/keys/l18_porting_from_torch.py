"""Keys for lesson 18."""

import numpy as np

from graphmode.checking.subjects.convolution import Pair
from graphmode.checking.toolkit import Case, Tensor, tf, tf2
from graphmode.exercises.l18_porting_from_torch import kernel_case, layer_case, linear_case
from graphmode_autograde.key import Key

torch_conv_to_tf = Key("torch_conv_to_tf")


@torch_conv_to_tf.hidden
def other_kernels() -> list[Case]:
    return [kernel_case(31, 3, 6, 5, 2), kernel_case(32, 3, 3, 3, 3), kernel_case(33, 1, 4, 1, 1)]


@torch_conv_to_tf.right
def by_letters(kernel: np.ndarray) -> np.ndarray:
    return np.einsum("oihw->hwio", kernel)


@torch_conv_to_tf.right
def plane_by_plane(kernel: np.ndarray) -> np.ndarray:
    outputs, inputs, h, w = kernel.shape
    ported = np.zeros((h, w, inputs, outputs))
    for o, i in np.ndindex(outputs, inputs):
        ported[:, :, i, o] = kernel[o, i]
    return ported


@torch_conv_to_tf.right
def reversed_and_mended(kernel: np.ndarray) -> np.ndarray:
    return kernel.T.swapaxes(0, 1).copy()


@torch_conv_to_tf.wrong("reshaped")
def new_shape_only(kernel: np.ndarray) -> np.ndarray:
    outputs, inputs, h, w = kernel.shape
    return kernel.reshape(h, w, inputs, outputs)


@torch_conv_to_tf.wrong("height_width_swapped")
def all_axes_reversed(kernel: np.ndarray) -> np.ndarray:
    return kernel.T


@torch_conv_to_tf.wrong("channels_swapped")
def halves_exchanged(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(2, 3, 0, 1)


@torch_conv_to_tf.wrong("wrong_direction")
def destinations_listed(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(3, 2, 0, 1)


@torch_conv_to_tf.wrong("needless_turn")
def turned_as_in_a_textbook(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(2, 3, 1, 0)[::-1, ::-1]


@torch_conv_to_tf.wrong("not_converted")
def result_dropped(kernel: np.ndarray) -> np.ndarray:
    kernel.transpose(2, 3, 1, 0)
    return kernel


@torch_conv_to_tf.wrong("tensor_for_array")
def as_a_tensor(kernel: np.ndarray) -> np.ndarray:
    return tf.transpose(kernel, [2, 3, 1, 0])


@torch_conv_to_tf.wrong("axes_dropped")
def axes_squeezed(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(2, 3, 1, 0).squeeze()


@torch_conv_to_tf.right
def through_an_eager_tensor(kernel: Tensor) -> np.ndarray:
    return tf2.transpose(kernel, [2, 3, 1, 0]).numpy()


@torch_conv_to_tf.wrong("axes_misordered")
def moved_like_an_image(kernel: Tensor) -> np.ndarray:
    return kernel.transpose(0, 2, 3, 1)


@torch_conv_to_tf.wrong("torch_method")
def permuted_as_in_torch(kernel: Tensor) -> np.ndarray:
    return kernel.permute(2, 3, 1, 0)


@torch_conv_to_tf.wrong("axes_incomplete")
def two_axes_named(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(0, 3)


@torch_conv_to_tf.wrong("height_width_swapped needless_turn")
def reversed_and_turned(kernel: np.ndarray) -> np.ndarray:
    return kernel.T[::-1, ::-1]


torch_padded_conv = Key("torch_padded_conv")


@torch_padded_conv.hidden
def other_layers() -> list[Case]:
    return [
        layer_case(34, (4, 8, 5, 2), (4, 1, 2, 2), (3, 2), (1, 0)),
        layer_case(36, (2, 4, 6, 4), (2, 4, 4, 1), (1, 1), (0, 0)),
    ]


@torch_padded_conv.right
def explicit_padding(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(x, kernel, [1, *stride, 1], [[0, 0], [p, p], [q, q], [0, 0]])


@torch_padded_conv.right
def every_window_then_thinned(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    padded = tf.pad(x, [[0, 0], [p, p], [q, q], [0, 0]])
    return tf.nn.conv2d(padded, kernel, 1, "VALID")[:, :: stride[0], :: stride[1]]


@torch_padded_conv.wrong("same_padding")
def as_in_the_statement(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    return tf.nn.conv2d(x, kernel, stride, "SAME" if any(padding) else "VALID")


@torch_padded_conv.wrong("padding_ignored")
def padded_tensor_dropped(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    tf.pad(x, [[0, 0], [p, p], [q, q], [0, 0]])
    return tf.nn.conv2d(x, kernel, stride, "VALID")


@torch_padded_conv.wrong("padding_on_one_side")
def pair_as_before_and_after(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [p, q], [p, q], [0, 0]]), kernel, stride, "VALID")


@torch_padded_conv.wrong("pair_reversed")
def columns_first(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [q, q], [p, p], [0, 0]]), kernel, stride, "VALID")


@torch_padded_conv.wrong("padded_like_nchw")
def last_two_axes(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [0, 0], [p, p], [q, q]]), kernel, stride, "VALID")


@torch_padded_conv.wrong("number_for_padding")
def passed_straight_on(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    return tf.nn.conv2d(x, kernel, stride, padding)


@torch_padded_conv.wrong("one_number_for_both")
def first_number_twice(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, _ = padding
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [p, p], [p, p], [0, 0]]), kernel, stride, "VALID")


@torch_padded_conv.wrong("padded_twice")
def same_on_top(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [p, p], [q, q], [0, 0]]), kernel, stride, "SAME")


@torch_padded_conv.wrong("pairs_missing")
def two_pairs_only(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(tf.pad(x, [[p, p], [q, q]]), kernel, stride, "VALID")


@torch_padded_conv.wrong("stride_ignored")
def stride_of_one(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    x = tf.pad(x, [[0, 0], [p, p], [q, q], [0, 0]])
    return tf.nn.conv2d(x, kernel, 1, "VALID")


@torch_padded_conv.wrong("padding_on_one_side padded_twice")
def lopsided_and_same(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    p, q = padding
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [p, q], [p, q], [0, 0]]), kernel, stride, "SAME")


torch_transposed_conv = Key("torch_transposed_conv")


@torch_transposed_conv.hidden
def other_transposed_layers() -> list[Case]:
    return [
        layer_case(38, (4, 3, 5, 2), (2, 4, 4, 3), (2, 3), (2, 1)),
        layer_case(40, (2, 1, 3, 3), (3, 1, 2, 2), (1, 1), (0, 0)),
    ]


@torch_transposed_conv.right
def cropped_by_the_op(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    size, (p, q) = tf.shape(x), padding
    height = (size[1] - 1) * stride[0] + h - 2 * p
    width = (size[2] - 1) * stride[1] + w - 2 * q
    shape = tf.stack([size[0], height, width, outputs])
    borders = [[0, 0], [p, p], [q, q], [0, 0]]
    return tf.nn.conv2d_transpose(x, kernel.transpose(2, 3, 1, 0), shape, stride, borders)


@torch_transposed_conv.right
def as_a_gradient(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height = (x.shape[1] - 1) * stride[0] + h - 2 * padding[0]
    width = (x.shape[2] - 1) * stride[1] + w - 2 * padding[1]
    blank = tf.zeros([tf.shape(x)[0], height, width, outputs])
    padded = tf.pad(blank, [[size, size] for size in (0, *padding, 0)])
    forward = tf.nn.conv2d(padded, tf.transpose(kernel, [2, 3, 1, 0]), stride, "VALID")
    return tf.gradients(forward, blank, x)[0]


@torch_transposed_conv.wrong("fixed_batch")
def minus_one(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [-1, height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("fixed_batch")
def static_batch(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [x.shape[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("fixed_batch")
def batch_of_one(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [1, height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("empty_crop")
def negative_ends(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p:-p, q:-q]


@torch_transposed_conv.wrong("needless_turn")
def turned(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = (
        kernel.transpose(2, 3, 1, 0)[::-1, ::-1],
        [tf.shape(x)[0], height, width, outputs],
    )
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("padding_ignored")
def whole_canvas(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [tf.shape(x)[0], height, width, outputs]
    return tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")


@torch_transposed_conv.wrong("padding_on_one_side")
def top_and_left_only(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p:, q:]


@torch_transposed_conv.wrong("output_shape")
def size_times_stride(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    outputs = kernel.shape[1]
    height, width = x.shape[1] * stride[0], x.shape[2] * stride[1]
    ported, shape = kernel.transpose(2, 3, 1, 0), [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("channels_swapped")
def plain_layout(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 0, 1), [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("height_width_swapped")
def dot_t(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.T, [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("reshaped")
def relabelled(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.reshape(h, w, outputs, -1), [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("kernel_layout")
def left_as_it_came(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel, [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("same_canvas")
def padding_left_at_its_default(x: Tensor, kernel: Tensor, stride: Pair, padding: Pair) -> Tensor:
    (_, outputs, h, w), (p, q) = kernel.shape, padding
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    shape = [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, kernel.transpose(2, 3, 1, 0), shape, stride)
    return canvas[:, p : height - p, q : width - q]


@torch_transposed_conv.wrong("padding_added")
def canvas_padded(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = kernel.transpose(2, 3, 1, 0), [tf.shape(x)[0], height, width, outputs]
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return tf.pad(canvas, [[0, 0], [p, p], [q, q], [0, 0]])


@torch_transposed_conv.wrong("needless_turn empty_crop")
def turned_with_negative_ends(x: Tensor, kernel: np.ndarray, stride: Pair, padding: Pair) -> Tensor:
    _, outputs, h, w = kernel.shape
    height, width = (x.shape[1] - 1) * stride[0] + h, (x.shape[2] - 1) * stride[1] + w
    ported, shape = (
        kernel.transpose(2, 3, 1, 0)[::-1, ::-1],
        [tf.shape(x)[0], height, width, outputs],
    )
    canvas = tf.nn.conv2d_transpose(x, ported, shape, stride, "VALID")
    p, q = padding
    return canvas[:, p:-p, q:-q]


torch_transposed_to_metal = Key("torch_transposed_to_metal")


@torch_transposed_to_metal.hidden
def other_transposed_kernels() -> list[Case]:
    return [kernel_case(42, 3, 2, 4, 5), kernel_case(43, 3, 3, 3, 3), kernel_case(44, 2, 1, 1, 1)]


@torch_transposed_to_metal.right
def turned_afterwards(kernel: np.ndarray) -> np.ndarray:
    return np.rot90(np.moveaxis(kernel, 0, -1), 2, axes=(1, 2))


@torch_transposed_to_metal.right
def through_tensorflows_layout(kernel: np.ndarray) -> np.ndarray:
    return np.einsum("hwoi->ohwi", kernel.transpose(2, 3, 1, 0)[::-1, ::-1])


@torch_transposed_to_metal.wrong("not_turned")
def layout_only(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(1, 2, 3, 0)


@torch_transposed_to_metal.wrong("channels_swapped")
def as_for_a_plain_kernel(kernel: np.ndarray) -> np.ndarray:
    return kernel[:, :, ::-1, ::-1].transpose(0, 2, 3, 1)


@torch_transposed_to_metal.wrong("channels_reversed")
def everything_flipped(kernel: np.ndarray) -> np.ndarray:
    return np.flip(kernel.transpose(1, 2, 3, 0))


@torch_transposed_to_metal.wrong("channels_reversed")
def old_axis_numbers(kernel: np.ndarray) -> np.ndarray:
    return np.flip(kernel.transpose(1, 2, 3, 0), (2, 3))


@torch_transposed_to_metal.wrong("mirrored")
def columns_only(kernel: np.ndarray) -> np.ndarray:
    return kernel[..., ::-1].transpose(1, 2, 3, 0)


@torch_transposed_to_metal.wrong("height_width_swapped")
def width_first(kernel: np.ndarray) -> np.ndarray:
    return kernel[:, :, ::-1, ::-1].transpose(1, 3, 2, 0)


@torch_transposed_to_metal.wrong("reshaped")
def metal_shape_only(kernel: np.ndarray) -> np.ndarray:
    return kernel.reshape(*kernel.shape[1:], -1)


@torch_transposed_to_metal.wrong("not_turned channels_swapped")
def plain_kernel_not_turned(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(0, 2, 3, 1)


@torch_transposed_to_metal.wrong("axes_misordered")
def tensorflows_layout(kernel: np.ndarray) -> np.ndarray:
    return kernel.transpose(2, 3, 1, 0)


torch_linear_to_tf = Key("torch_linear_to_tf")


@torch_linear_to_tf.hidden
def other_feature_maps() -> list[Case]:
    return [linear_case(46, 3, 4, 5, 2), linear_case(47, 6, 2, 1, 3)]


@torch_linear_to_tf.right
def by_a_table_of_places(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    places = np.arange(weight.shape[1]).reshape(channels, height, width)
    return weight.T[places.transpose(1, 2, 0).ravel()]


@torch_linear_to_tf.right
def pixels_kept_together(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.reshape(len(weight), channels, -1).T.reshape(-1, len(weight))


@torch_linear_to_tf.wrong("flatten_order")
def only_transposed(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.T


@torch_linear_to_tf.wrong("unfolded_wrongly")
def unfolded_channels_last(
    weight: np.ndarray, channels: int, height: int, width: int
) -> np.ndarray:
    return (
        weight.reshape(-1, height, width, channels).transpose(3, 1, 2, 0).reshape(-1, len(weight))
    )


@torch_linear_to_tf.wrong("units_first")
def rows_kept(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.reshape(-1, channels, height, width).transpose(0, 2, 3, 1).reshape(weight.shape)


@torch_linear_to_tf.wrong("height_width_swapped")
def unfolded_and_reversed(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.reshape(-1, channels, height, width).T.reshape(-1, len(weight))


@torch_linear_to_tf.wrong("reshaped")
def matrix_reshaped(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.reshape(-1, len(weight))


@torch_linear_to_tf.wrong("units_reshaped")
def units_moved_by_reshape(
    weight: np.ndarray, channels: int, height: int, width: int
) -> np.ndarray:
    unfolded = weight.reshape(-1, channels, height, width)
    return unfolded.transpose(0, 2, 3, 1).reshape(-1, len(weight))


@torch_linear_to_tf.wrong("left_unfolded")
def never_flattened_again(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.reshape(-1, channels, height, width).transpose(2, 3, 1, 0)


@torch_linear_to_tf.wrong("units_first height_width_swapped")
def rows_kept_width_first(weight: np.ndarray, channels: int, height: int, width: int) -> np.ndarray:
    return weight.reshape(-1, channels, height, width).transpose(0, 3, 2, 1).reshape(weight.shape)
