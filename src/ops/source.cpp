#include "weft/ops/source.h"

#include <cmath>

#include "core/fail.h"
#include "ops/operands.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/known_values.h"

namespace weft {
namespace {

template <class Number>
Number only_value(std::string_view name, const Tensor& x) {
  if (x.elements() != 1) fail("range: {} must have one element, not the shape {}", name, x.shape());
  return known_elements<Number>("range", x).front();
}

/// Unsigned, since the distance between two int64 may not fit in one.
double steps_between(Index start, Index limit, Index delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  const auto distance = [](Index a, Index b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  const std::uint64_t whole_steps = (distance(start, limit) - 1) / distance(0, delta);
  return static_cast<double>(whole_steps) + 1;
}

double steps_between(double start, double limit, double delta) { return std::ceil((limit - start) / delta); }

template <class Number>
Index length_of_range(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const auto first = only_value<Number>("start", start);
  const auto end = only_value<Number>("limit", limit);
  const auto step = only_value<Number>("delta", delta);
  if (step == 0) fail("range: delta cannot be 0");
  const double count = steps_between(first, end, step);
  if (!(count <= static_cast<double>(max_elements))) {
    fail("range: {} to {} in steps of {} must give at most 2^40 elements", first, end, step);
  }
  return static_cast<Index>(std::max(count, 0.0));
}

/// Floating-point steps are taken in `narrowest` or wider.
Tensor range_in(DType narrowest, const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const DType type = promote(promote(start.dtype(), limit.dtype()), delta.dtype());
  const Index count =
      is_floating(type) ? length_of_range<double>(start, limit, delta) : length_of_range<Index>(start, limit, delta);
  const DType working = is_floating(type) ? working_type(promote(type, narrowest)) : DType::int64;
  const DeviceScope scope(start.device());
  return multiply_add(Tensor::arange(count, working), delta.reshape({}).to(working), start.reshape({}).to(working))
      .to(type);
}

Attribute result_type_attribute() {
  return with_aliases(type_attribute("type", "The type of the elements", DType::float32), {"dtype"});
}

Tensors apply_constant(const Call& call) {
  const AttributeValue& value = value_of(call.attributes, "value");
  const Index count = count_of_numbers(value);
  const Shape implied = count == 1 ? Shape{} : Shape{count};
  return {tensor_of("Constant", value, has(call, "shape") ? list_of(call, "shape") : implied, type_of(call, "type"))};
}

Tensors apply_constant_of_shape(const Call& call) {
  const AttributeValue& value = value_of(call.attributes, "value");
  if (count_of_numbers(value) != 1) fail("ConstantOfShape: value must be one number, not {}", count_of_numbers(value));
  return {tensor_of("ConstantOfShape", value, list_of(call, "shape"), type_of(call, "type"))};
}

std::vector<Weight> declare_parameter(const Shape& /*input*/, const Attributes& attributes) {
  const Call call{.inputs = {}, .attributes = attributes};
  const DType type = type_of(call, "type");
  const double spread = number_of(call, "spread");
  if (spread != 0 && !is_floating(type)) fail("Parameter: a spread needs a floating-point type, not {}", type);
  const Shape shape = list_of(call, "shape");
  static_cast<void>(shape.elements());  // refuses an absurd shape
  return {{.name = "weight",
           .shape = shape,
           .role = flag_of(call, "trainable") && is_floating(type) ? Weight::Role::parameter : Weight::Role::buffer,
           .centre = number_of(call, "centre"),
           .spread = spread,
           .type = type}};
}

Operator parameter_entry() {
  return {.name = "Parameter",
          .category = Category::source,
          .help = "A tensor that the model owns and saves. Only floating-point ones are trained",
          .inputs = {},
          .attributes = {shape_attribute(),
                         result_type_attribute(),
                         flag_attribute("trainable", "Whether gradients change it", true),
                         with_aliases(number_attribute("centre", "The middle of its initial values", 0), {"center"}),
                         {.name = "spread",
                          .type = AttributeType::number,
                          .help = "How far its uniform initial values reach to each side",
                          .default_value = 0.0,
                          .low = 0}},
          .declare = declare_parameter,
          .apply = [](const Call& call) {
            if (call.weights.empty()) fail("Parameter: its weight is missing");
            return Tensors{call.weights[0]};
          }};
}

}  // namespace

Tensor shape_of(const Tensor& x, Index start, Index end) {
  const auto within = [&](Index bound) {
    return static_cast<int>(std::clamp<Index>(bound < 0 ? bound + x.rank() : bound, 0, x.rank()));
  };
  return as_tensor(axes_between(x.shape(), within(start), within(end)), x);
}

Tensor element_count(const Tensor& x) {
  const DeviceScope scope(x.device());
  return Tensor::from_values(std::vector{x.elements()}, {});
}

Tensor range(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  return range_in(DType::float32, start, limit, delta);
}

std::vector<Operator> source_entries() {
  constexpr Category category = Category::source;
  return {
      {.name = "Constant",
       .category = category,
       .help = "Fixed elements, converted to the type as Cast would",
       .inputs = {},
       .attributes = {required(elements_attribute("value", "The elements in row-major order, or one for all", 0)),
                      optional(shape_attribute("The sizes; by default rank 0 for one value, and rank 1 for several")),
                      result_type_attribute()},
       .apply = apply_constant},
      parameter_entry(),
      {.name = "ConstantOfShape",
       .category = category,
       .help = "One value in every element",
       .inputs = {},
       .attributes = {shape_attribute(), elements_attribute("value", "What every element holds", 0),
                      result_type_attribute()},
       .onnx = OnnxForm{.inputs = {"shape"}, .attributes = {"value"}},
       .apply = apply_constant_of_shape},
      {.name = "Shape",
       .category = category,
       .help = "The sizes of the axes, as int64",
       .attributes = {integer_attribute("start", "The first axis", 0),
                      optional(integer_attribute("end", "The axis after the last"))},
       .onnx = OnnxForm{.attributes = {"start", "end"}},
       .apply =
           [](const Call& call) {
             const Index end = has(call, "end") ? integer_of(call, "end") : max_rank;
             return Tensors{shape_of(call.inputs[0], integer_of(call, "start"), end)};
           }},
      in_onnx(unary_entry(category, "Size", {}, element_count, "The number of elements, as int64")),
      {.name = "Range",
       .category = category,
       .help = "start, start + delta, and so on, stopping before limit",
       .inputs = {{"start"}, {"limit"}, {"delta"}},
       .attributes = {type_attribute("stash_type", "The type that float16 is computed in", DType::float32)},
       .onnx = OnnxForm{.attributes = {"stash_type"}},
       .reads_values = true,
       .apply =
           [](const Call& call) {
             const DType narrowest =
                 call.inputs[0].dtype() == DType::float16 ? type_of(call, "stash_type") : DType::float32;
             return Tensors{range_in(narrowest, call.inputs[0], call.inputs[1], call.inputs[2])};
           }},
  };
}

}  // namespace weft
