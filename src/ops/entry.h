#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "weft/ops/arguments.h"
#include "weft/ops/catalogue.h"

// What the families write their catalogue entries with.
namespace weft {

using Tensors = std::vector<Tensor>;

/// One of complete attributes.
const AttributeValue& value_of(const Attributes& attributes, std::string_view name);

template <class T>
const T& attribute(const Attributes& attributes, std::string_view name) {
  return std::get<T>(value_of(attributes, name));
}
inline double number_of(const Call& call, std::string_view name) { return attribute<double>(call.attributes, name); }
inline Shape list_of(const Call& call, std::string_view name) {
  return attribute<std::vector<Index>>(call.attributes, name);
}
inline Index integer_of(const Call& call, std::string_view name) { return attribute<Index>(call.attributes, name); }
inline bool flag_of(const Call& call, std::string_view name) { return attribute<bool>(call.attributes, name); }
inline const std::string& word_of(const Call& call, std::string_view name) {
  return attribute<std::string>(call.attributes, name);
}
/// For a list that may be longer than a shape.
inline const std::vector<Index>& integers_of(const Call& call, std::string_view name) {
  return attribute<std::vector<Index>>(call.attributes, name);
}
std::vector<double> numbers_of(const Call& call, std::string_view name);
DType type_of(const Call& call, std::string_view name);
/// Whether an optional attribute was given.
inline bool has(const Call& call, std::string_view name) { return call.attributes.contains(name); }
/// The place of a word among its attribute's `words`, as the enumeration that lists them in the same order.
template <class Enumeration>
Enumeration choice_of(const Call& call, const Attribute& choices) {
  return static_cast<Enumeration>(std::ranges::find(choices.words, word_of(call, choices.name)) -
                                  choices.words.begin());
}
inline int axis_of(const Call& call) { return static_cast<int>(attribute<Index>(call.attributes, "axis")); }

/// The tensor at `position`, or an undefined one past the end.
inline Tensor optional_at(std::span<const Tensor> tensors, std::size_t position) {
  return position < tensors.size() ? tensors[position] : Tensor{};
}

/// A positional attribute named "axis".
Attribute axis_attribute(std::string_view help, Index default_value);
/// A positional number.
Attribute number_attribute(std::string_view name, std::string_view help, double default_value);
/// A positive, positional integer with no default.
Attribute count_attribute(std::string_view name, std::string_view help);
Attribute flag_attribute(std::string_view name, std::string_view help, bool default_value);

/// Must be given if it has no default.
Attribute integer_attribute(std::string_view name, std::string_view help, std::optional<Index> default_value = {},
                            double low = -std::numeric_limits<double>::infinity());
/// A list that is empty by default.
Attribute integers_attribute(std::string_view name, std::string_view help,
                             double low = -std::numeric_limits<double>::infinity());
Attribute numbers_attribute(std::string_view name, std::string_view help);
/// The first word is the default.
Attribute word_attribute(std::string_view name, std::string_view help, std::vector<std::string_view> words);
Attribute type_attribute(std::string_view name, std::string_view help, DType default_value);
/// The same with no default, to be given or left out.
Attribute optional(Attribute attribute);
/// The same with no default, and to be given.
Attribute required(Attribute attribute);

Attribute bias_attribute();
/// "weight" of the shape [outputs, …], and "bias" if the attributes ask, both uniform within ±1 / √fan-in.
std::vector<Weight> weight_and_bias(const Shape& shape, const Attributes& attributes);

/// The same, as ONNX's operator of its name.
Operator in_onnx(Operator entry, OnnxForm form = {});

Operator unary_entry(Category category, std::string_view name, std::vector<std::string_view> aliases,
                     Tensor (*function)(const Tensor&), std::string_view help);
Operator binary_entry(Category category, std::string_view name, std::vector<std::string_view> aliases,
                      Tensor (*function)(const Operand&, const Operand&), std::string_view help);

}  // namespace weft
