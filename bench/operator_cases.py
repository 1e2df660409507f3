"""Typical inputs and attributes for each entry of the catalogue, at a small and a large size."""

from typing import Any, NamedTuple


class Array(NamedTuple):
    """Uniform from `low` up to `high`. A weight is part of the model, so either side may prepare it."""

    shape: tuple[int, ...]
    type: str = "float32"
    low: float = -2
    high: float | tuple[float, ...] = 2
    is_weight: bool = False


class Use(NamedTuple):
    inputs: list[Array]
    attributes: dict[str, Any]
    outputs: int
    bodies: list[dict[str, Any]]


class Size(NamedTuple):
    rows: int
    columns: int
    batch: int
    channels: int
    side: int
    steps: int
    features: int


# About 256 elements, and about a million.
SIZES = {"small": Size(8, 32, 1, 4, 8, 8, 16), "large": Size(1024, 1024, 8, 32, 64, 64, 128)}
Uses = dict[str, Use]


def use(*inputs: Array, outputs: int = 1, bodies: tuple[dict[str, Any], ...] = (), **attributes: Any) -> Use:
    return Use(list(inputs), attributes, outputs, list(bodies))


def each(names: str, how: Use) -> Uses:
    return dict.fromkeys(names.split(), how)


def floats(*shape: int) -> Array:
    return Array(shape)


def fractions(*shape: int) -> Array:
    return Array(shape, low=0.05, high=0.95)


def weight(*shape: int) -> Array:
    return Array(shape, is_weight=True)


def indices(below: int, *shape: int) -> Array:
    return Array(shape, "int64", 0, below)


def octets(*shape: int) -> Array:
    return Array(shape, "uint8", 0, 256)


def constant(value: float, *shape: int, dtype: str = "float32") -> Array:
    return Array(shape, dtype, value, value)


def elementwise(size: Size) -> Uses:
    shape = (size.rows, size.columns)
    x, part, flags = floats(*shape), fractions(*shape), Array(shape, "bool", 0, 2)
    whole, bits = Array(shape, "int32", 1, 1000), Array(shape, "uint32", 0, 32)
    return {
        **each("Identity Linear Relu Sigmoid Tanh Gelu Swish Mish Softplus ParametricSoftplus ScaledTanh", use(x)),
        **each("Softsign HardSwish LeakyRelu ThresholdedRelu Shrink Elu Celu Selu HardSigmoid Dropout", use(x)),
        **each("Neg Square Reciprocal Abs Sign Exp Expm1 Sin Cos Tan Atan Sinh Cosh Asinh Erf Floor Ceil", use(x)),
        **each("Round IsNaN IsFinite IsInf Threshold RandomUniformLike RandomNormalLike", use(x)),
        **each("Sqrt Log Log1p Asin Acos Atanh Bernoulli", use(part)),
        **each("Add Sub Mul Div Sum Mean Min Max SquaredDifference ATanYX ModulusFloor ModulusTruncate", use(x, x)),
        **each("Less LessOrEqual Greater GreaterOrEqual Equal NotEqual", use(x, x)),
        **each("And Or Xor", use(flags, flags)),
        **each("Mod BitwiseAnd BitwiseOr BitwiseXor", use(whole, whole)),
        **each("BitShiftLeft BitShiftRight", use(bits, bits)),
        **each("BitwiseNot BitCount", use(whole)),
        "Acosh": use(Array(shape, low=1, high=5)),
        "Pow": use(part, x),
        "PRelu": use(x, floats(size.columns)),
        "Not": use(flags),
        "Where": use(flags, x, x),
        "Clip": use(x, min=0, max=1),
        "ClipGrad": use(x, x, min=0, max=1),
        "BitShift": use(bits, bits, direction="LEFT"),
        "Cast": use(x, to="int32"),
        "CastLike": use(x, Array((1,), "float16")),
        **each("BitCast Reinterpret", use(x, to="int32")),
        "QuantizeLinear": use(x, constant(0.02), constant(128, dtype="uint8")),
        **each("DequantizeLinear Dequantize", use(octets(*shape), constant(0.02), constant(128, dtype="uint8"))),
        "DynamicQuantizeLinear": use(x, outputs=3),
    }


def along_axes(size: Size) -> Uses:
    rows, columns = size.rows, size.columns
    x, part = floats(rows, columns), fractions(rows, columns)
    return {
        **each("Softmax LogSoftmax Hardmax LayerNormalization RMSNormalization LpNormalization", use(x)),
        **each("Standardize Unstandardize", use(x)),
        **each("ReduceMean ReduceL1 ReduceL2 ReduceLogSumExp ReduceMax ReduceMin ReduceSum", use(x, axes=1)),
        **each("ReduceSumSquare Variance Reduce", use(x, axes=1)),
        **each("ArgMax ArgMin CumSum", use(x, axis=1)),
        "ReduceLogSum": use(part, axes=1),
        "ReduceProd": use(Array((rows, columns), low=0.9, high=1.1), axes=1),
        "CumProd": use(Array((rows, columns), low=0.9, high=1.1), axis=1),
        "EncodeColumns": use(indices(4, rows * 8, 4)._replace(type="float32"), categories=[4, 0, 4, 0]),
        "TopK": use(x, k=5, outputs=2),
        "Unique": use(indices(columns, rows * columns // 8), outputs=4),
        "Multinomial": use(x),
        **each("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", use(x, indices(columns, rows))),
    }


def moving(size: Size) -> Uses:
    rows, columns = size.rows, size.columns
    shape = [rows, columns]
    x, flags = floats(*shape), Array((rows, columns), "bool", 0, 2)
    half: dict[str, Any] = {"starts": [0, 1], "ends": [rows, columns // 2 + 1]}
    return {
        **each("Flatten Transpose Trilu Shape Size EyeLike", use(x)),
        "Reshape": use(x, shape=[-1, 4]),
        "Squeeze": use(floats(rows, 1, columns), axes=1),
        "Unsqueeze": use(x, axes=1),
        "Expand": use(floats(1, columns), shape=shape),
        "Tile": use(floats(rows // 2, columns // 2), repeats=[2, 2]),
        **each("Concat Stack", use(x, x, axis=1)),
        "Slice": use(x, **half),
        "SliceGrad": use(floats(rows, columns // 2), shape=shape, **half),
        "Flip": use(x, axes=1),
        "Split": use(x, axis=1, num_outputs=2, outputs=2),
        "Pad": use(x, pads=[1, 1, 1, 1]),
        "CenterCropPad": use(x, shape=[rows - 2, columns + 2]),
        "Gather": use(x, indices(rows, rows)),
        "GatherElements": use(x, indices(columns, *shape), axis=1),
        "GatherND": use(x, indices(rows, rows, 1)),
        "OneHot": use(indices(columns, rows), depth=columns),
        "Embedding": use(indices(1000, rows), count=1000, features=columns),
        "ReverseSequence": use(floats(size.steps, rows, 16), Array((rows,), "int64", 1, size.steps)),
        "ReverseSubsequences": use(floats(size.steps, rows, 16), Array((1, rows, 16), "int64", 1, size.steps), axis=0),
        "ScatterElements": use(x, indices(columns, rows, columns // 4), floats(rows, columns // 4), axis=1),
        "ScatterND": use(x, indices(rows, rows // 4, 1), floats(rows // 4, columns)),
        "TensorScatter": use(floats(8, rows, columns // 8), floats(8, 2, columns // 8), indices(rows - 2, 8)),
        "Compress": use(x, Array((rows,), "bool", 0, 2), axis=0),
        **each("NonZero NonZeroCoordinates", use(flags)),
        **each("ConstantOfShape DiagonalMatrix RandomUniform RandomNormal Parameter", use(shape=shape)),
        "Constant": use(value=1, shape=shape),
        "RandomGenerator": use(Array((6,), "uint32", 0, 1000), shape=shape),
        "Range": use(constant(0), constant(rows * columns), constant(1)),
    }


def images(size: Size) -> Uses:
    batch, channels, side = size.batch, size.channels, size.side
    x, per_channel = floats(batch, channels, side, side), fractions(channels)
    pooled = (batch, channels, side // 2, side // 2)
    scale, zero = constant(0.02), constant(128, dtype="uint8")
    image, filters = octets(*x.shape), octets(channels, channels, 3, 3)
    regions = [Array((side, 4), low=0, high=side), indices(batch, side)]
    return {
        "Conv": use(x, channels=channels, kernel=3, padding=1),
        "ConvTranspose": use(floats(*pooled), channels=channels, kernel=4, stride=2, padding=1),
        **each("MaxPool AveragePool LpPool", use(x, kernel=2, stride=2)),
        **each("GlobalMaxPool GlobalAveragePool GlobalLpPool BatchNormalization InstanceNormalization", use(x)),
        **each("MeanVarianceNormalization ValueScale2D Augment", use(x)),
        "MaxUnpool": use(floats(*pooled), indices(batch * channels * side * side, *pooled), kernel=2, stride=2),
        "BatchNormalizationTraining": use(x, per_channel, per_channel),
        **each("BatchNormalizationGrad BatchNormalizationTrainingGrad", use(x, x, *[per_channel] * 3, outputs=3)),
        "GroupNormalization": use(x, num_groups=4),
        "LRN": use(x, size=5),
        **each("DepthToSpace SpaceToDepth", use(x, blocksize=2)),
        "ConvInteger": use(image, filters, zero, pads=[1] * 4),
        "QLinearConv": use(image, scale, zero, filters, scale, zero, constant(4), zero, pads=[1] * 4),
        "Col2Im": use(floats(1, channels * 9, (side - 2) ** 2), image_shape=[side, side], block_shape=[3, 3]),
        **each("Resize Resample", use(floats(*pooled), scales=[1, 1, 2, 2], mode="linear")),
        "Upsample2D": use(floats(*pooled), width=2, height=2),
        "ResampleGrad": use(x, sizes=list(pooled), mode="linear"),
        "GridSample": use(x, Array((batch, side, side, 2), low=-1, high=1)),
        "AffineGrid": use(floats(batch, 2, 3), size=[batch, channels, 4 * side, 4 * side]),
        "DeformConv": use(floats(1, channels, side, side), weight(*filters.shape), floats(1, 18, side - 2, side - 2)),
        "RoiAlign": use(x, *regions, output_height=7, output_width=7, sampling_ratio=2),
        "RoiAlignGrad": use(x, floats(side, channels, 7, 7), *regions, sampling_ratio=2),
        "MaxRoiPool": use(x, Array((side, 5), low=0, high=(batch, *[side] * 4)), pooled_shape=[7, 7]),
        "NonMaxSuppression": use(
            fractions(1, size.rows, 4), fractions(1, 4, size.rows), max_output_boxes_per_class=100, iou_threshold=0.5
        ),
    }


def products(size: Size) -> Uses:
    rows, inner = max(size.rows // 4, 8), 4 * size.features
    a, scale, zero = floats(rows, inner), constant(0.02), constant(128, dtype="uint8")
    left, right = octets(rows, inner), octets(inner, inner)
    return {
        "Dense": use(a, outputs_=inner),
        "MatMul": use(a, floats(inner, inner)),
        "Gemm": use(a, weight(inner, inner), weight(inner), transB=True),
        "Einsum": use(floats(8, rows, size.features), floats(8, size.features, rows), equation="bij,bjk->bik"),
        "Det": use(floats(size.rows, size.batch + 3, size.batch + 3)),
        "MatMulInteger": use(left, right, zero),
        "QLinearMatMul": use(left, scale, zero, right, scale, zero, constant(4), zero),
    }


def sequences(size: Size) -> Uses:
    batch, steps, features = size.batch, size.steps, size.features
    x, heads = floats(batch, steps, features), floats(batch, 4, 2 * steps, features // 2)
    angles, signal = floats(batch, 2 * steps, features // 4), floats(batch, size.columns * 8, 1)

    def recurrence(gates: int) -> Use:
        weights = weight(1, gates * features, features)
        return use(floats(steps, batch, features), weights, weights, hidden_size=features)

    def body(inputs: list[str], outputs: list[str]) -> dict[str, Any]:
        node = {"id": outputs[0], "operator": "Add", "inputs": (inputs or ["x1"] * 2)[-2:]}
        return {"inputs": inputs, "nodes": [node], "outputs": outputs}

    return {
        **each("Changes LastValue PositionalEncoding PoolSteps", use(x)),
        **each("LSTMLayer GRULayer RNNLayer", use(x, hidden=features)),
        **each("MultiheadAttention TransformerEncoderLayer", use(x, heads=4)),
        "RNN": recurrence(1),
        "GRU": recurrence(3),
        "LSTM": recurrence(4),
        "Attention": use(heads, heads, heads),
        "RotaryEmbedding": use(heads, angles, angles),
        "LinearAttention": use(x, x, x, q_num_heads=4, kv_num_heads=4, update_rule="linear"),
        "CausalConvWithState": use(floats(batch, features, 8 * steps), weight(features, 1, 4)),
        "DFT": use(floats(batch * 8, size.columns, 1), axis=1),
        "STFT": use(signal, floats(2 * features), frame_step=features),
        **each("HannWindow HammingWindow BlackmanWindow", use(size=size.rows * size.columns)),
        "MelWeightMatrix": use(
            num_mel_bins=steps, dft_length=size.columns, sample_rate=16000, lower_edge_hertz=0, upper_edge_hertz=8000
        ),
        "Branch": use(constant(1, dtype="bool"), x, bodies=(body([], ["yes"]), body([], ["no"]))),
        "Loop": use(x, x, count=8, bodies=(body(["trip", "a", "b"], ["next", "a"]),)),
        "Scan": use(floats(*x.shape[1:]), x, num_scan_inputs=1, bodies=(body(["a", "b"], ["next"]),)),
    }


def uses_at(size: Size) -> Uses:
    families = (elementwise, along_axes, moving, images, products, sequences)
    return {name: how for family in families for name, how in family(size).items()}
