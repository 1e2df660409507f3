#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "weft/ops/attribute.h"
#include "weft/tensor.h"

namespace weft {

enum class Category : std::uint8_t {
  layer,
  pooling,
  normalization,
  activation,
  arithmetic,
  math,
  comparison,
  reduction,
  layout,
  indexing,
  source,
  bitwise,
  quantization,
  image,
  sequence,
  signal,
  loss,
  gradient,
  control,
};

std::string_view name_of(Category category);

struct Port {
  /// An optional input that is left out is an undefined tensor, or past the end. Only the last port may repeat.
  enum class Count : std::uint8_t { one, optional, one_or_more, any };

  std::string_view name;
  Count count = Count::one;
};

/// A tensor that a layer owns, with PyTorch's name, layout and initial values.
struct Weight {
  enum class Role : std::uint8_t {
    /// Trained by gradients.
    parameter,
    /// Updated in place by the layer itself while it trains.
    buffer,
    /// A buffer that is int64 whatever the layer's type.
    counter,
  };

  std::string_view name;
  Shape shape;
  Role role = Role::parameter;
  /// Initial values are uniform within `centre` ± `spread`.
  double centre = 0;
  double spread = 0;
  /// Set if it does not follow the type of the layer's input.
  std::optional<DType> type{};

  DType type_in(DType layer_type) const { return role == Role::counter ? DType::int64 : type.value_or(layer_type); }
  /// New initial values, for a layer that computes in `type`. A parameter requires gradients.
  Tensor initial_value(DType layer_type = DType::float32) const;
};

/// A part of a graph that a loop or a branch runs.
using Body = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// What an operator is applied to.
struct Call {
  std::span<const Tensor> inputs;
  /// As `Operator::complete` returns them.
  const Attributes& attributes;
  /// In the order of `Operator::weights`.
  std::span<const Tensor> weights{};
  /// Whether dropout draws and running statistics move. False for a frozen layer.
  bool training = false;
  /// How many of the outputs are used, counting from the first. An operator may leave out the rest.
  std::size_t wanted = 1;
  /// In the order of `Operator::bodies`.
  std::span<const Body> bodies{};
};

/// How ONNX writes an operator. A call whose other attributes have their defaults means just what ONNX's node means.
struct OnnxForm {
  /// ONNX's inputs in its order, each by the name of a port or of an attribute: `{"x", "shape"}` for Reshape.
  /// If empty, they are the ports.
  std::vector<std::string_view> inputs{};
  /// ONNX's attributes, as it spells them. Each is the name or an alias of one of the entry's.
  std::vector<std::string_view> attributes{};
  /// Where ONNX's defaults are not the entry's.
  Attributes defaults{};
  /// Where ONNX's name is not the entry's.
  std::string_view name{};
};

/// An entry of the catalogue, from which designs, `--layers`, layer classes and help all draw.
struct Operator {
  using Apply = std::function<std::vector<Tensor>(const Call&)>;
  using Declare = std::function<std::vector<Weight>(const Shape& input, const Attributes&)>;

  /// ONNX's name, where the meaning is the same.
  std::string_view name;
  std::vector<std::string_view> aliases{};
  Category category;
  std::string_view help;
  std::vector<Port> inputs{{"x"}};
  std::vector<Port> outputs{{"y"}};
  std::vector<Attribute> attributes{};
  /// The defaults that `--layers` takes from PyTorch instead.
  Attributes layer_defaults{};
  /// Absent if ONNX has no such operator.
  std::optional<OnnxForm> onnx{};
  /// The names of the graphs that it runs.
  std::vector<std::string_view> bodies{};
  /// Whether its results' shapes depend on its inputs' values, so that it runs between compiled parts.
  bool reads_values = false;
  /// Empty unless the operator owns weights. One that is given a second input owns none: its ports bring them.
  Declare declare{};
  Apply apply;

  /// See `complete_attributes`.
  Attributes complete(const Attributes& given) const { return complete_attributes(name, attributes, given); }
  /// Complete attributes from the fields that follow a word of `--layers`, such as {"32", "3", "stride=2"}.
  Attributes parse(std::span<const std::string_view> fields) const;
  /// The tensors that it owns, given its first input's shape and complete attributes. Most operators own none.
  std::vector<Weight> weights(const Shape& input, const Attributes& complete) const;
  /// Checks the number of inputs, and gives a tensor for each output that is wanted.
  std::vector<Tensor> operator()(const Call& call) const;
};

const std::vector<Operator>& catalogue();

/// The entry with this name or alias, whatever its letter case, spaces and underscores, or else null.
const Operator* find_operator(std::string_view name);
/// The same, but throws on an unknown name, and suggests the nearest.
const Operator& operator_named(std::string_view name);

}  // namespace weft
