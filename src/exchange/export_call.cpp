#include "exchange/export_call.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "core/fail.h"
#include "core/overloaded.h"
#include "exchange/onnx_tensor.h"
#include "ops/settings.h"

namespace weft::exporting {
namespace {

/// One of ONNX's inputs: a value, a setting, or neither if it is left out.
struct CallOperand {
  Value value{};
  /// Set for a setting, wired or not.
  const Attribute* attribute = nullptr;
  const AttributeValue* setting = nullptr;
};

bool is_empty(const AttributeValue& value) {
  return std::visit(Overloaded{[]<class T>(const std::vector<T>& list) { return list.empty(); },
                               [](const std::string& text) { return text.empty(); }, [](auto) { return false; }},
                    value);
}

CallOperand setting_operand(const ExportCall& call, const Attribute& attribute) {
  if (call.wires.contains(attribute.name)) return {call.wires.at(attribute.name), &attribute};
  const auto given = call.attributes.find(attribute.name);
  if (given == call.attributes.end() || (is_empty(given->second) && attribute.default_value)) return {};
  return {.attribute = &attribute, .setting = &given->second};
}

std::vector<CallOperand> operands_of(const ExportCall& call) {
  const Operator& entry = *call.entry;
  std::vector<std::string_view> names = entry.onnx->inputs;
  for (std::size_t port = 0; entry.onnx->inputs.empty() && port < entry.inputs.size(); ++port) {
    names.push_back(entry.inputs[port].name);
  }
  std::vector<CallOperand> operands;
  for (const std::string_view name : names) {
    const std::size_t port = std::ranges::find(entry.inputs, name, &Port::name) - entry.inputs.begin();
    const auto namesake = std::ranges::find(entry.attributes, name, &Attribute::name);
    if (port == entry.inputs.size()) {
      operands.push_back(setting_operand(call, attribute_named(entry.name, entry.attributes, name)));
    } else if (call.has_input(port)) {
      operands.push_back({call.inputs[port]});
    } else {
      operands.push_back(namesake != entry.attributes.end() ? setting_operand(call, *namesake) : CallOperand());
    }
  }
  for (std::size_t port = entry.inputs.size(); port < call.inputs.size(); ++port)
    operands.push_back({call.inputs[port]});
  while (!operands.empty() && operands.back().value.name.empty() && operands.back().setting == nullptr)
    operands.pop_back();
  return operands;
}

/// The types of the ports that take the operator's main type, as far as they are known.
std::vector<DType> main_types(const std::vector<CallOperand>& operands, const OnnxKernel& kernel) {
  std::vector<DType> types;
  for (std::size_t position = 0; position < operands.size(); ++position) {
    const CallOperand& operand = operands[position];
    if (std::toupper(kernel.input(position)) == 'T' && operand.value.type && operand.attribute == nullptr) {
      types.push_back(*operand.value.type);
    }
  }
  return types;
}

/// Absent if any will do.
std::optional<int> wanted_rank(char letter, const Attribute* attribute) {
  if (std::islower(letter) != 0) return 0;
  if (attribute == nullptr) return std::nullopt;
  return letter == 'K' || attribute->type == AttributeType::integers || attribute->type == AttributeType::numbers ? 1
                                                                                                                  : 0;
}

AttributeValue as_list(const AttributeValue& value) {
  return std::visit(
      Overloaded{[](bool flag) { return AttributeValue(std::vector<Index>{flag ? 1 : 0}); },
                 [](Index whole) { return AttributeValue(std::vector{whole}); },
                 [](double number) { return AttributeValue(std::vector{number}); }, [&](const auto&) { return value; }},
      value);
}

std::string write_operand(OnnxBuilder& builder, const ExportCall& call, const CallOperand& operand, char letter,
                          std::optional<DType> main) {
  const std::optional<DType> type = lettered_type(letter, main);
  const std::optional<int> rank = wanted_rank(letter, operand.attribute);
  if (operand.setting == nullptr) {
    return operand.value.name.empty() ? "" : builder.with_rank(builder.cast(operand.value, type), rank).name;
  }
  const AttributeValue list = as_list(*operand.setting);
  const Tensor values = tensor_of(call.entry->name, list, rank == 0 ? Shape() : Shape{count_of_numbers(list)},
                                  type.value_or(DType::float64));
  const Value stored = builder.constant(fmt::format("{}.{}", call.id, operand.attribute->name), values);
  return type ? stored.name : builder.add("CastLike", call.id, {stored.name, call.inputs[0].name}).output(0);
}

/// ONNX leaves open what a float becomes outside an integer type's range. Bytes often meet that, so they saturate here.
std::string saturated(OnnxBuilder& builder, const ExportCall& call, const std::string& name) {
  const std::optional<DType> from = call.inputs[0].type;
  const std::optional<DType> to = call.results[0].type;
  if (!from || !to || !is_floating(*from) || !is_integer(*to) || size_of(*to) > 2) return name;
  const DType wide = promote(*from, DType::float32);
  const auto limit = [&](const char* side, double sign) {
    return builder
        .constant(call.id + side, Tensor::from_scalar(sign * std::numeric_limits<double>::infinity(), {}, *to).to(wide))
        .name;
  };
  return builder
      .add("Clip", call.id + ".clipped", {builder.cast({{from}, name}, wide).name, limit(".min", -1), limit(".max", 1)})
      .name();
}

/// With its top bit flipped, a uint64 keeps its order as an int64.
Value flipped(OnnxBuilder& builder, const Value& value) {
  const Value top = builder.constant("top_bit", Tensor::from_values(std::vector{std::uint64_t{1} << 63}, {}));
  return {value, builder.add("BitwiseXor", value.name + ".flipped", {value.name, top.name}).name()};
}

bool orders_elements(std::string_view type) {
  constexpr std::array<std::string_view, 6> types{"ArgMax", "ArgMin", "ReduceMax", "ReduceMin", "TopK", "Unique"};
  return std::ranges::count(types, type) > 0;
}

void write_attribute(const Attribute& attribute, const AttributeValue& value, onnx::AttributeProto& written) {
  using Kind = onnx::AttributeProto;
  const auto set_integer = [&](Index number) {
    written.set_type(Kind::INT);
    written.set_i(number);
  };
  const auto set_list = [&](const auto& list) {
    written.set_type(attribute.type == AttributeType::integers ? Kind::INTS : Kind::FLOATS);
    for (const auto entry : list) {
      if (attribute.type == AttributeType::integers) written.add_ints(static_cast<Index>(entry));
      if (attribute.type != AttributeType::integers) written.add_floats(static_cast<float>(entry));
    }
  };
  const auto set_text = [&](const std::string& text) {
    if (attribute.type == AttributeType::element_type) return set_integer(onnx_number_of(dtype_named(text).value()));
    const bool is_list = attribute.name == "activations";
    written.set_type(is_list ? Kind::STRINGS : Kind::STRING);
    if (!is_list) return written.set_s(text);
    for (std::size_t start = 0; start < text.size(); start += written.strings().rbegin()->size() + 1) {
      written.add_strings(text.substr(start, text.find(',', start) - start));
    }
  };
  std::visit(Overloaded{[&](bool flag) { set_integer(flag ? 1 : 0); }, set_integer, set_text,
                        [&](double number) {
                          written.set_type(Kind::FLOAT);
                          written.set_f(static_cast<float>(number));
                        },
                        [&]<class T>(const std::vector<T>& list) { set_list(list); }},
             value);
}

}  // namespace

bool has_onnx_types(const ExportCall& call) {
  const OnnxKernel& kernel = *onnx_kernel(call.type());
  const std::vector<DType> types = main_types(operands_of(call), kernel);
  return std::ranges::all_of(types, [&](DType type) { return type == types.front() && kernel.takes(type); });
}

bool loses_float64(const ExportCall& call) {
  const OnnxKernel& kernel = *onnx_kernel(call.type());
  return !kernel.takes(DType::float64) && std::ranges::count(main_types(operands_of(call), kernel), DType::float64) > 0;
}

void write_attributes(const ExportCall& call, onnx::NodeProto& node) {
  for (const std::string_view name : call.entry->onnx->attributes) {
    const Attribute& attribute = attribute_named(call.entry->name, call.entry->attributes, name);
    const auto given = call.attributes.find(attribute.name);
    if (given == call.attributes.end() || (is_empty(given->second) && name != "shape")) continue;
    onnx::AttributeProto& written = *node.add_attribute();
    written.set_name(std::string(name));
    if (call.type() == "ConstantOfShape") {
      written.set_type(onnx::AttributeProto::TENSOR);
      *written.mutable_t() =
          tensor_to_onnx(tensor_of(call.entry->name, given->second, {1}, call.results[0].type.value()));
    } else {
      write_attribute(attribute, given->second, written);
    }
  }
}

std::vector<Value> write_call(OnnxBuilder& builder, const ExportCall& call) {
  const OnnxKernel& kernel = *onnx_kernel(call.type());
  std::vector<CallOperand> operands = operands_of(call);
  std::optional<DType> main;
  for (const DType type : main_types(operands, kernel)) main = promote(main.value_or(type), type);
  if (loses_float64(call)) builder.rounded.emplace(call.type());
  const bool flips = main == DType::uint64 && orders_elements(call.type());
  if (flips) operands[0].value = flipped(builder, operands[0].value);
  if (main) main = kernel.nearest(*main);

  std::vector<std::string> inputs;
  for (const CallOperand& operand : operands) {
    inputs.push_back(write_operand(builder, call, operand, kernel.input(inputs.size()), main));
  }
  if (call.type() == "Cast") inputs[0] = saturated(builder, call, inputs[0]);
  onnx::NodeProto& node = builder.add(call.type(), call.id, inputs, call.results.size());
  write_attributes(call, node);
  builder.need_opset("", call.opset);
  std::vector<Value> results;
  for (const Known& known : call.results) {
    Value made{known, node.output(static_cast<int>(results.size()))};
    const std::optional<DType> type = lettered_type(kernel.output(results.size()), main);
    if (type) made.type = type;
    results.push_back(builder.cast(made, type ? known.type : std::nullopt));
    if (flips && known.type == DType::uint64) results.back() = flipped(builder, results.back());
  }
  return results;
}

}  // namespace weft::exporting
