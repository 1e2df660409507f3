#include "ops/entry.h"

#include <cmath>

#include "core/fail.h"

namespace weft {

const AttributeValue& value_of(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  if (found == attributes.end()) fail("attribute {} is missing: pass attributes through Operator::complete", name);
  return found->second;
}

std::vector<double> numbers_of(const Call& call, std::string_view name) {
  const AttributeValue& value = value_of(call.attributes, name);
  if (const auto* whole = std::get_if<std::vector<Index>>(&value)) return {whole->begin(), whole->end()};
  return std::get<std::vector<double>>(value);
}

DType type_of(const Call& call, std::string_view name) { return dtype_named(word_of(call, name)).value(); }

Attribute axis_attribute(std::string_view help, Index default_value) {
  return {.name = "axis",
          .type = AttributeType::integer,
          .help = help,
          .default_value = default_value,
          .low = -max_rank,
          .high = max_rank - 1,
          .positional = true,
          .aliases = {"dim"}};
}

Attribute number_attribute(std::string_view name, std::string_view help, double default_value) {
  return {
      .name = name, .type = AttributeType::number, .help = help, .default_value = default_value, .positional = true};
}

Attribute count_attribute(std::string_view name, std::string_view help) {
  return {.name = name, .type = AttributeType::integer, .help = help, .low = 1, .positional = true};
}

Attribute flag_attribute(std::string_view name, std::string_view help, bool default_value) {
  return {.name = name, .type = AttributeType::flag, .help = help, .default_value = default_value};
}

Attribute integer_attribute(std::string_view name, std::string_view help, std::optional<Index> default_value,
                            double low) {
  Attribute result{.name = name, .type = AttributeType::integer, .help = help, .low = low};
  if (default_value) result.default_value = *default_value;
  return result;
}

Attribute integers_attribute(std::string_view name, std::string_view help, double low) {
  return {
      .name = name, .type = AttributeType::integers, .help = help, .default_value = std::vector<Index>{}, .low = low};
}

Attribute numbers_attribute(std::string_view name, std::string_view help) {
  return {.name = name, .type = AttributeType::numbers, .help = help, .default_value = std::vector<Index>{}};
}

Attribute word_attribute(std::string_view name, std::string_view help, std::vector<std::string_view> words) {
  return {.name = name,
          .type = AttributeType::word,
          .help = help,
          .default_value = std::string(words.front()),
          .words = std::move(words)};
}

Attribute type_attribute(std::string_view name, std::string_view help, DType default_value) {
  return {.name = name,
          .type = AttributeType::element_type,
          .help = help,
          .default_value = std::string(name_of(default_value))};
}

Attribute optional(Attribute attribute) {
  attribute.optional = true;
  attribute.default_value.reset();
  return attribute;
}

Attribute required(Attribute attribute) {
  attribute.default_value.reset();
  return attribute;
}

Operator in_onnx(Operator entry, OnnxForm form) {
  entry.onnx = std::move(form);
  return entry;
}

Attribute bias_attribute() { return flag_attribute("bias", "Whether a learnt bias is added", true); }

std::vector<Weight> weight_and_bias(const Shape& shape, const Attributes& attributes) {
  const Index fan_in = shape.elements() / shape[0];
  const double spread = fan_in == 0 ? 0 : 1 / std::sqrt(static_cast<double>(fan_in));
  std::vector<Weight> weights{{.name = "weight", .shape = shape, .spread = spread}};
  if (attribute<bool>(attributes, "bias")) weights.push_back({.name = "bias", .shape = {shape[0]}, .spread = spread});
  return weights;
}

Operator unary_entry(Category category, std::string_view name, std::vector<std::string_view> aliases,
                     Tensor (*function)(const Tensor&), std::string_view help) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = category,
          .help = help,
          .apply = [function](const Call& call) { return Tensors{function(call.inputs[0])}; }};
}

Operator binary_entry(Category category, std::string_view name, std::vector<std::string_view> aliases,
                      Tensor (*function)(const Operand&, const Operand&), std::string_view help) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = category,
          .help = help,
          .inputs = {{"a"}, {"b"}},
          .apply = [function](const Call& call) { return Tensors{function(call.inputs[0], call.inputs[1])}; }};
}

}  // namespace weft
