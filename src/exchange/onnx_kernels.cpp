#include "exchange/onnx_kernels.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_map>
#include <vector>

// From ONNX 1.22's schemas and the kernels that ONNX Runtime 1.26 registers for the CPU.
namespace weft {
namespace {

constexpr std::uint32_t bit(DType type) { return 1U << static_cast<int>(type); }

constexpr std::uint32_t truth = bit(DType::boolean);
constexpr std::uint32_t u8 = bit(DType::uint8), u32 = bit(DType::uint32), u64 = bit(DType::uint64);
constexpr std::uint32_t i8 = bit(DType::int8), i16 = bit(DType::int16), i32 = bit(DType::int32),
                        i64 = bit(DType::int64);
constexpr std::uint32_t f32 = bit(DType::float32), f64 = bit(DType::float64);
/// The runtime widens float16 by itself.
constexpr std::uint32_t singles = bit(DType::float16) | f32;
constexpr std::uint32_t floats = singles | f64;
constexpr std::uint32_t integers = u8 | i8 | bit(DType::uint16) | i16 | u32 | i32 | u64 | i64;
constexpr std::uint32_t numbers = integers | floats;
constexpr std::uint32_t summed = i32 | i64 | floats;
constexpr std::uint32_t ordered = u8 | i8 | summed;
constexpr std::uint32_t all = truth | numbers;

struct Row {
  std::vector<std::string_view> names;
  OnnxKernel kernel;
};

std::vector<Row> rows() {
  return {
      {{"Abs", "Add", "Div", "Mod", "Mul", "Sign", "Sub"}, {numbers}},
      {{"Ceil", "Exp", "Floor", "Gemm", "Log", "LogSoftmax", "LpNormalization", "Pow", "Reciprocal", "Round", "Shrink",
        "Sin", "Softmax", "Sqrt", "Sum", "Tanh", "BatchNormalization"},
       {floats}},
      {{"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Det", "Erf", "Mean", "Sinh", "Tan"},
       {singles}},
      {{"Elu", "HardSigmoid", "HardSwish", "Hardmax", "LeakyRelu", "Mish", "PRelu", "Selu", "Softplus", "Softsign",
        "ThresholdedRelu"},
       {singles}},
      {{"AveragePool", "Conv", "ConvTranspose", "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool",
        "InstanceNormalization", "LpPool", "LRN", "MaxRoiPool"},
       {singles}},
      // The runtime fuses a sigmoid with a product into a kernel that lacks float64.
      {{"Sigmoid"}, {singles}},
      {{"Celu"}, {f32}},
      {{"Gelu"}, {.types = singles, .opset = 20}},
      {{"Relu"}, {i8 | i32 | floats}},
      {{"Neg"}, {i8 | i16 | summed}},
      {{"Max", "Min"}, {u32 | u64 | ordered}},
      {{"Clip"}, {u32 | u64 | ordered, "Tt"}},
      {{"Einsum"}, {summed}},
      {{"MatMul"}, {u32 | u64 | summed}},
      {{"Greater", "GreaterOrEqual", "Less", "LessOrEqual"}, {numbers, "T", "."}},
      {{"Equal"}, {all, "T", "."}},
      {{"IsNaN"}, {floats, "T", "."}},
      {{"IsInf"}, {f32 | f64, "T", "."}},
      {{"And", "Not", "Or", "Xor", "NonZero"}, {all, "B", "."}},
      {{"Where"}, {u8 | summed, "BT"}},
      {{"BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor"}, {integers}},
      {{"BitShift"}, {u8 | u32 | u64}},
      {{"BitCast"}, {numbers, "T", ".", 26}},
      {{"ReduceL1", "ReduceProd", "ReduceSum", "ReduceSumSquare"}, {summed, "TL"}},
      {{"ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean"}, {floats, "TL"}},
      {{"ReduceMax", "ReduceMin"}, {ordered, "TL"}},
      {{"ArgMax", "ArgMin"}, {ordered, "T", "."}},
      {{"CumSum"}, {summed, "Tl"}},
      {{"CumProd"}, {u32 | u64 | summed, "Tl", "T", 26}},
      {{"TopK"}, {i16 | ordered, "TK", "T."}},
      {{"Unique"}, {i8 | i64 | floats, "T", "T."}},
      {{"Concat", "Flatten", "Identity", "Transpose"}, {all}},
      {{"Expand", "Gather", "GatherElements", "GatherND", "Reshape", "ReverseSequence", "Slice", "Split", "Squeeze",
        "Tile", "Unsqueeze"},
       {all, "TL"}},
      {{"ScatterElements", "ScatterND"}, {all, "TLT"}},
      {{"TensorScatter"}, {all, "TTL", "T", 24}},
      {{"Compress"}, {all, "TB"}},
      {{"Pad"}, {truth | u32 | u64 | ordered, "TLtL"}},
      {{"Trilu"}, {truth | i64 | floats, "Tl"}},
      {{"OneHot"}, {f32, "LlT"}},
      {{"DepthToSpace", "SpaceToDepth"}, {floats}},
      {{"Cast", "CastLike", "Shape", "Size", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"},
       {all, ".", "."}},
      {{"ConstantOfShape", "BlackmanWindow", "HammingWindow", "HannWindow"}, {all, "L", "."}},
      {{"MelWeightMatrix"}, {all, "lllf", "."}},
      {{"Range"}, {i16 | i32 | i64 | f32 | f64, "t"}},
      {{"Multinomial"}, {singles, "T", "."}},
      {{"Dropout"}, {floats, "Tfb", "T."}},
      {{"MaxPool"}, {u8 | i8 | floats, "T", "T."}},
      {{"MaxUnpool", "Col2Im"}, {singles, "TL"}},
      {{"LayerNormalization"}, {floats, "T", "TF"}},
      {{"GroupNormalization"}, {.types = singles, .opset = 21}},
      {{"RMSNormalization"}, {.types = floats, .opset = 23}},
      {{"NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"}, {singles, "TLT"}},
      {{"Resize"}, {singles, "TFFL"}},
      {{"GridSample"}, {.types = singles, .opset = 20}},
      {{"AffineGrid"}, {floats, "TL", "T", 20}},
      {{"DeformConv"}, {.types = floats, .opset = 19}},
      {{"RoiAlign"}, {floats, "TTL"}},
      {{"NonMaxSuppression"}, {all, "FFLF", "."}},
      {{"GRU", "LSTM", "RNN"}, {singles, "TTTTIT"}},
      {{"Attention"}, {singles, "TTT.TTL", "T", 23}},
      {{"RotaryEmbedding"}, {singles, "TTTL", "T", 23}},
      {{"DFT"}, {floats, "Tl", "T", 20}},
      {{"STFT"}, {floats, "TlTl"}},
      {{"DynamicQuantizeLinear"}, {f32, "T", "."}},
      {{"ConvInteger", "DequantizeLinear", "MatMulInteger", "QLinearConv", "QLinearMatMul", "QuantizeLinear"},
       {all, ".", "."}},
  };
}

bool is_unsigned(DType type) { return (bit(type) & (truth | u8 | bit(DType::uint16) | u32 | u64)) != 0; }

bool holds(DType wide, DType narrow) {
  if (is_floating(wide)) return is_floating(narrow) ? wide >= narrow : size_of(wide) > size_of(narrow);
  if (is_floating(narrow) || wide == DType::boolean) return false;
  return narrow == DType::boolean || (size_of(wide) > size_of(narrow) && (is_unsigned(narrow) || !is_unsigned(wide)));
}

}  // namespace

DType OnnxKernel::nearest(DType type) const {
  if (takes(type)) return type;
  // An integer of the same width keeps every bit, if not the order.
  if (type == DType::uint64 && takes(DType::int64)) return DType::int64;
  for (const DType wide : {DType::uint8, DType::int16, DType::int32, DType::int64, DType::float32, DType::float64}) {
    if (takes(wide) && holds(wide, type)) return wide;
  }
  return takes(DType::float64) ? DType::float64 : takes(DType::float32) ? DType::float32 : type;
}

const OnnxKernel* onnx_kernel(std::string_view type) {
  static const auto kernels = [] {
    std::unordered_map<std::string_view, OnnxKernel> by_name;
    for (const Row& row : rows()) {
      for (const std::string_view name : row.names) by_name.emplace(name, row.kernel);
    }
    return by_name;
  }();
  const auto found = kernels.find(type);
  return found == kernels.end() ? nullptr : &found->second;
}

std::optional<DType> lettered_type(char letter, std::optional<DType> main) {
  switch (std::toupper(letter)) {
    case 'T': return main;
    case 'B': return DType::boolean;
    case 'I': return DType::int32;
    case 'K':
    case 'L': return DType::int64;
    case 'F': return DType::float32;
    default: return std::nullopt;
  }
}

Index ir_version_for(Index opset) {
  // The first operator sets of versions 9 to 13.
  constexpr std::array<Index, 5> firsts{19, 21, 23, 24, 25};
  return 8 + std::ranges::count_if(firsts, [&](Index first) { return first <= opset; });
}

}  // namespace weft
