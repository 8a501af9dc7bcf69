"""Random uses of the operators that move, choose and order elements."""

import numpy as np
from flatbuffers import flexbuffers

from tests.tflite.drawing import case
from tools.converters.tflite_file import Graph, schema, table

ALL = "float32 int8 int16"


def axis_of(g, x, extra=0):
    return g.count(0, len(x.shape) - 1 + extra)


def as_numpy(g, inputs, function, *options, **fields):
    """The result has the shape that NumPy gives, and the scale of the first input."""
    y = g.like(inputs[0], function(inputs[0].data).shape)
    g.finish(inputs, y, *options, **fields)


def indices(g, shape, limit):
    data = np.asarray(g.rng.integers(0, limit, shape)).astype("int32")
    return g.choice(g.input, g.constant)(data)


@case("RESHAPE", f"{ALL} int32", litert="uint8 bool")
def reshape(g):
    x = g.x()
    as_numpy(g, [x, [x.shape[-1], -1]], lambda a: a.reshape(x.shape[-1], -1))


@case("EXPAND_DIMS", ALL)
def expand_dims(g):
    x = g.x()
    as_numpy(g, [x, axis := axis_of(g, x, 1)], lambda a: np.expand_dims(a, axis))


@case("SQUEEZE", ALL)
def squeeze(g):
    axes = g.choice([], [1], [-1, 1])
    x = g.x([2, 1, 3, 1])
    as_numpy(g, [x], lambda a: a.squeeze(tuple(axes) or None), "Squeeze", squeeze_dims=axes)


@case("TRANSPOSE", ALL, litert="uint8")
def transpose(g):
    x = g.x()
    perm = g.rng.permutation(len(x.shape)).astype("int32")
    as_numpy(g, [x, perm], lambda a: a.transpose(perm))


@case("REVERSE_V2", ALL)
def reverse(g):
    x = g.x()
    g.finish([x, [axis_of(g, x)]], g.like(x))


@case("TILE", litert=ALL)
@case("BROADCAST_TO", ALL)
def repeat(g):
    x = g.x([g.count(1, 4), 1, g.count(1, 4)])
    shape = [2, x.shape[0], 3, x.shape[2]]
    g.finish([x, g.shape(3, 3, 3) if g.op == "TILE" else shape], g.like(x, shape))


@case("DEPTH_TO_SPACE SPACE_TO_DEPTH", "float32 int8")
def shuffle(g):
    block, (rows, columns, depth) = g.count(2, 3), g.shape(3, 3, 3)
    shapes = [[1, rows, columns, depth * block**2], [1, rows * block, columns * block, depth]]
    before, after = shapes[:: 1 if g.op == "DEPTH_TO_SPACE" else -1]
    x = g.x(before)
    g.finish([x], g.like(x, after), g.op.title().replace("_", ""), block_size=block)


@case("BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND", "float32 int8")
def blocks(g):
    sizes = np.array(g.shape(1, 2, 3))
    outer, ends = g.rng.integers(3, 5, len(sizes)), g.rng.integers(0, 2, (len(sizes), 2))
    ends *= not g.is_micro or g.op == "BATCH_TO_SPACE_ND"  # It pads with whatever memory holds.
    shapes = [[2 * sizes.prod(), *outer, 3], [2, *(outer * sizes - ends.sum(1)), 3]]
    before, after = shapes[:: 1 if g.op == "BATCH_TO_SPACE_ND" else -1]
    x = g.x(before)
    g.finish([x, sizes.tolist(), ends.tolist()], g.like(x, after))


@case("CONCATENATION", f"{ALL} int32", litert="uint8")
def concatenation(g):
    x = g.x()
    parts = [x, *(g.x(x.shape, like=None if g.type == "uint8" else x) for _ in range(2))]
    axis = axis_of(g, x)
    as_numpy(g, parts, lambda a: np.concatenate(3 * [a], axis), "Concatenation", axis=axis)


@case("PACK", f"{ALL} int32")
def pack(g):
    x = g.x(g.shape(1, 3))
    axis, other = axis_of(g, x, 1), g.x(x.shape, like=x)
    as_numpy(g, [x, other], lambda a: np.stack([a, a], axis), "Pack", axis=axis, values_count=2)


@case("UNPACK", ALL)
def unpack(g):
    x = g.x(g.shape(2, 4, 3))
    axis = axis_of(g, x)
    parts = [g.like(x, np.delete(x.shape, axis)) for _ in range(x.shape[axis])]
    g.finish([x], parts, "Unpack", axis=axis, num=len(parts))


@case("SPLIT SPLIT_V", ALL)
def split(g):
    x, sizes = g.x([2, 6, 3]), [2, 2, 2] if g.op == "SPLIT" else [1, 3, 2]
    inputs = [1, x] if g.op == "SPLIT" else [x, [1, 3 if g.is_micro else -1, 2], 1]
    parts = [g.like(x, [2, size, 3]) for size in sizes]
    g.finish(inputs, parts, g.op.title().replace("_", ""), num_splits=3)


@case("PAD PADV2", ALL, litert="uint8")
@case("MIRROR_PAD", "float32 int8")
def pad(g):
    x = g.x([size + 2 for size in g.shape(1, 4, 3)])
    amounts = g.rng.integers(0, 3, (len(x.shape), 2)).astype("int32")
    filler = [g.x([], like=x, make=g.constant)] if g.op == "PADV2" else []
    mode = ("MirrorPad", {"mode": g.count(0, 1)}) if g.op == "MIRROR_PAD" else (None, {})
    as_numpy(g, [x, amounts, *filler], lambda a: np.pad(a, amounts), mode[0], **mode[1])


@case("SLICE", f"{ALL} int32")
def slice_box(g):
    x = g.x()
    starts = [g.count(0, size - 1) for size in x.shape]
    sizes = [g.count(1, size - start) for size, start in zip(x.shape, starts, strict=True)]
    given = [g.input(np.int32(starts)), sizes] if g.flag() else [starts, sizes]
    g.finish([x, *given], g.like(x, sizes))


@case("STRIDED_SLICE", ALL, litert="int32")
def strided_slice(g):
    x = g.x([size + 3 for size in g.shape()])
    masks = dict.fromkeys(["begin", "end", "shrink_axis", "new_axis", "ellipsis"], 0)
    entries, key = [], []
    for i, size in enumerate(x.shape):
        kinds = ["", "", "begin", "end", "shrink_axis"]
        kind = g.choice(*kinds, *([] if g.is_micro or i != 1 else ["new_axis", "ellipsis"]))
        masks[kind] = masks.get(kind, 0) | 1 << i
        step, (start, end) = g.choice(1, 1, 2, -1, -2), (g.count(0, 1), g.choice(-1, 3, size + 2))
        start, end = (start, end) if step > 0 else (end, start)
        entries.append((g.count(-3, 2), 0, 1) if kind == "shrink_axis" else (start, end, step))
        whole = slice(None if kind == "begin" else start, None if kind == "end" else end, step)
        special = {"shrink_axis": entries[-1][0], "new_axis": None, "ellipsis": ...}
        key.append(special.get(kind, whole))
    lists = [list(column) for column in zip(*entries, strict=True)]
    fields = {f"{kind}_mask": mask for kind, mask in masks.items() if kind}
    as_numpy(g, [x, *lists], lambda a: a[tuple(key)], "StridedSlice", **fields)


@case("GATHER", "float32 int8", litert="int16 uint8 int32")
def gather(g):
    x = g.x(g.shape(2))
    batch = g.count(0, axis := axis_of(g, x))
    at = indices(g, [*x.shape[:batch], *g.shape(0, 2, 3)], x.shape[axis])
    y = g.like(x, [*x.shape[:axis], *at.shape[batch:], *x.shape[axis + 1 :]])
    g.finish([x, at], y, "Gather", axis=axis, batch_dims=batch)


@case("GATHER_ND", "float32 int8")
def gather_nd(g):
    x, depth = g.x([3, 4, 5]), g.count(1, 3)
    g.finish([x, indices(g, [2, 3, depth], 3)], g.like(x, [2, 3, *x.shape[depth:]]))


@case("EMBEDDING_LOOKUP", "float32 int8 hybrid")
def embedding(g):
    rows = g.weights([7, 5], None if g.is_micro or g.type == "int8" else 0)
    y = g.like(rows, [4, 5]) if g.type == "int8" else g.y([4, 5])
    g.finish([g.input(g.rng.integers(0, 7, 4).astype("int32")), rows], y)


@case("ONE_HOT", litert="float32 int32")
def one_hot(g):
    on, off = (g.x([], make=g.constant) for _ in range(2))
    g.finish([indices(g, [2, 3], 6), 5, on, off], g.like(on), "OneHot", axis=g.count(-1, 2))


@case("REVERSE_SEQUENCE", litert="float32")
def reverse_sequence(g):
    x, (batch, steps) = g.x([4, 4, 4]), g.rng.permutation(3)[:2]
    fields = {"batch_dim": batch, "seq_dim": steps}
    g.finish([x, indices(g, [4], 5)], g.like(x), "ReverseSequence", **fields)


@case("MATRIX_DIAG MATRIX_SET_DIAG", litert="float32 int8")
def diagonal(g):
    x = g.x([2, *g.shape(2, 2)])
    others = [g.x([2, min(x.shape[1:])], like=x)] if "SET" in g.op else []
    g.finish([x, *others], g.like(x))


@case("DYNAMIC_UPDATE_SLICE", "float32 int8")
def update_slice(g):
    x = g.x()
    update = g.x([g.choice(size, g.count(1, size)) for size in x.shape], like=x)
    g.finish([x, update, indices(g, [len(x.shape)], 4)], g.like(x))


@case("SCATTER_ND", litert="float32 int32")
def scatter(g):
    updates = g.x([5, 2])
    g.finish([indices(g, [5, 2], 3), updates, [3, 4, 2]], g.like(updates))


@case("SPARSE_TO_DENSE", litert="float32 int32")
def sparse_to_dense(g):
    at, values = g.input(np.int32([[0, 1], [2, 0], [2, 3]])), g.x(g.choice([], [3]))
    g.finish([at, [3, 4], values, g.x([])], g.like(values), "SparseToDense")


@case("SEGMENT_SUM", litert="float32 int32")
@case("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN", litert="float32 int32")
@case("UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", litert="float32 int32")
def segments(g):
    x = g.x([6, 3])
    given = (
        [[0, 0, 1, 2, 2, 2]]
        if g.op == "SEGMENT_SUM"
        else [g.input(np.int32([2, 0, -1, 1, 0, 2])), 3]
    )
    g.finish([x, *given], g.like(x))


@case("ARG_MAX ARG_MIN", "float32 int8", litert="uint8")
def extreme_position(g):
    x = g.x(g.shape(2, 3, 12))
    y = g.tensor("int32", np.delete(x.shape, axis := axis_of(g, x)))
    g.finish([x, axis], y, g.op.title().replace("_", ""), output_type=schema.TensorType.INT32)


@case("TOPK_V2", litert="float32 int8 uint8")
def top_k(g):
    x = g.x([3, 40])
    g.finish([x, g.count(1, 12)], [g.like(x), g.tensor("int32")])


@case("UNIQUE", litert="int32")
def unique(g):
    x = g.x([30])
    g.finish([x], [g.like(x), g.tensor("int32")], "Unique", idx_out_type=schema.TensorType.INT32)


@case("WHERE", litert="bool float32")
def where(g):
    g.finish([g.x([3, 5])], g.tensor("int64"))


@case("SHAPE", "float32 int8")
@case("RANK", litert="float32")
def shape(g):
    x = g.x()
    fields = ("Shape", {"out_type": schema.TensorType.INT32}) if g.op == "SHAPE" else (None, {})
    g.finish([x], g.tensor("int32", [len(x.shape)]), fields[0], **fields[1])


@case("ZEROS_LIKE FILL", "float32 int32")
def fill(g):
    x = g.x([] if g.op == "FILL" else [2, 3])
    g.finish([[2, 3], x] if g.op == "FILL" else [x], g.like(x, [2, 3]))


@case("RANGE", litert="float32 int32")
def arithmetic_series(g):
    g.finish([g.dtype.type(x) for x in g.choice((1, 11, 3), (5, -2.5, -2))], g.y([]))


@case("BROADCAST_ARGS", "int32")
def broadcast_args(g):
    g.finish([[3, 1, 5], [4, 1]], g.y([3]))


@case("DENSIFY", litert="float32 int8")
def densify(g):
    """In blocks of two along the rows, of which only those that hold something are stored."""
    dense = g.numbers([5, 4, 2], g.dtype) * (g.rng.random([5, 4, 1]) < 0.5)
    kept = dense.any(2)
    starts, columns = np.int32([0, *kept.sum(1).cumsum()]), np.int32(kept.nonzero()[1])
    rows = table("DimensionMetadata", format=schema.DimensionType.SPARSE_CSR)
    rows.arraySegmentsType = rows.arrayIndicesType = schema.SparseIndexVector.Int32Vector
    rows.arraySegments, rows.arrayIndices = (
        table("Int32Vector", values=x) for x in (starts, columns)
    )
    axes = [
        table("DimensionMetadata", dense_size=5),
        rows,
        table("DimensionMetadata", dense_size=2),
    ]
    sparsity = table(
        "SparsityParameters", traversal_order=[0, 1, 2], block_map=[1], dim_metadata=axes
    )
    stored = g.constant(dense[kept], shape=[5, 8], sparsity=sparsity)
    g.finish([stored], g.like(stored))


@case("DILATE STABLEHLO_PAD", litert="float32")
def spread(g):
    x, filler = g.x([3, 4]), g.x([])
    if g.op == "DILATE":
        return g.finish([x, g.shape(2, 2, 3), filler], g.like(x))
    low, high = g.rng.integers(-1, 3, (2, 2)).tolist()
    fields = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": [0, 2]}
    g.finish([x, filler], g.like(x), "StablehloPad", **fields)


def combiner(g, op):
    body = Graph(g)
    operands = [body.input(np.zeros([], g.dtype)) for _ in range(2)]
    body.give(body.add(op, operands, body.like(operands[0])))
    return body.index


@case("STABLEHLO_REDUCE_WINDOW", litert="float32")
def reduce_window(g):
    x = g.x([6, 7])
    fields = {
        name: g.shape(2, 2, 2) for name in ("window_strides", "base_dilations", "window_dilations")
    }
    fields |= {"window_dimensions": g.shape(2, 2, 3), "padding": g.shape(4, 4, 2)}
    body = combiner(g, g.choice("STABLEHLO_ADD", "STABLEHLO_MAXIMUM"))
    g.finish([x, g.x([])], g.like(x), "StablehloReduceWindow", body_subgraph_index=body, **fields)


@case("STABLEHLO_GATHER", litert="float32")
def gather_slices(g):
    x = g.x([4, 5, 3])
    fields = {"offset_dims": [1, 2], "collapsed_slice_dims": [0], "start_index_map": [1, 0]}
    fields |= {"index_vector_dim": 1, "slice_sizes": [1, 2, 3]}
    g.finish([x, indices(g, [6, 2], 4)], g.like(x), "StablehloGather", **fields)


@case("STABLEHLO_SCATTER", litert="float32")
def scatter_slices(g):
    x = g.x([4, 5, 3])
    fields = {"update_window_dims": [1, 2], "inserted_window_dims": [0], "index_vector_dim": 1}
    fields["scatter_dims_to_operand_dims"] = [1, 0]
    fields["update_computation_subgraph_index"] = combiner(g, "STABLEHLO_ADD")
    g.finish([x, indices(g, [6, 2], 4), g.x([6, 2, 3])], g.like(x), "StablehloScatter", **fields)


@case("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", litert="float32")
def suppression(g):
    corners = g.rng.random([20, 2])
    boxes = g.input(np.hstack([corners, corners + g.rng.random([20, 2])]).astype("float32"))
    inputs = [boxes, g.x([20]), g.count(3, 15), g.about(0.3), 0.1]
    outputs = [g.tensor("int32"), g.tensor("int32")]
    if g.op.endswith("V5"):
        inputs.append(np.float32(0))
        outputs.insert(1, g.y([]))
    g.finish(inputs, outputs)


@case("TFLite_Detection_PostProcess", litert="float32 uint8")
def detection(g):
    """There are enough boxes for all detections: the reference leaves the others unwritten."""
    count, classes, most = 80, g.count(1, 4), g.count(2, 5)
    anchors = np.hstack([g.rng.random([count, 2]), 0.1 + g.rng.random([count, 2]) / 5])
    scores = g.rng.permutation(count * (classes + 1)).reshape(1, count, -1)
    if g.is_quantized:
        anchors = g.constant((anchors * 255).astype("uint8"), 1 / 255)
        scores = g.input((scores * 255 // scores.size).astype("uint8"), 1 / 256)
    else:
        anchors, scores = g.constant(np.float32(anchors)), g.input(np.float32(scores / scores.size))
    options = {"max_detections": most, "max_classes_per_detection": 1, "num_classes": classes}
    options |= {"use_regular_nms": g.flag(), "detections_per_class": g.count(5, 10)}
    options |= {"nms_score_threshold": 0.1, "nms_iou_threshold": g.about(0.3)}
    options |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    outputs = [g.tensor("float32") for _ in range(4)]
    g.finish([g.x([1, count, 4], 2), scores, anchors], outputs, bytes(flexbuffers.Dumps(options)))
