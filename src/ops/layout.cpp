#include "weft/ops/layout.h"

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/labels.h"
#include "ops/operands.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

Attribute list_attribute(std::string_view name, std::string_view help, double low) {
  return {.name = name, .type = AttributeType::integers, .help = help, .low = low, .positional = true};
}

Operator joining_entry(std::string_view name, std::vector<std::string_view> aliases,
                       Tensor (*function)(const Tensors&, int), std::string_view help) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = Category::layout,
          .help = help,
          .inputs = {{"parts", Port::Count::one_or_more}},
          .attributes = {axis_attribute("The axis to join along", 0)},
          .apply = [function](const Call& call) {
            return Tensors{function({call.inputs.begin(), call.inputs.end()}, axis_of(call))};
          }};
}

/// As in ONNX, a size of 0 copies the input's, which lets a design leave its batch open.
Tensors apply_reshape(const Call& call) {
  const Tensor& x = call.inputs[0];
  Shape shape = list_of(call, "shape");
  for (int axis = 0; axis < std::min(shape.rank(), x.rank()); ++axis) {
    if (shape[axis] == 0) shape[axis] = x.size(axis);
  }
  return {x.reshape(shape)};
}

Tensors apply_pad(const Call& call) {
  return {pad(call.inputs[0], list_of(call, "before"), list_of(call, "after"), number_of(call, "value"))};
}

}  // namespace

Tensor flatten(const Tensor& x, int first_axis) {
  first_axis = resolve_axis("flatten", first_axis, x.shape());
  Shape shape;
  for (int axis = 0; axis < first_axis; ++axis) shape.push_back(x.size(axis));
  shape.push_back(x.shape().from(first_axis).elements());
  return x.reshape(shape);
}

Tensor concatenate(const std::vector<Tensor>& parts, int axis) { return primitive::concatenate(parts, axis); }

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  if (parts.empty()) fail("stack: there must be at least one tensor");
  Tensors slices;
  for (const Tensor& part : parts) {
    if (part.shape() != parts.front().shape()) {
      fail("stack: {} and {} must be the same shape", parts.front().shape(), part.shape());
    }
    slices.push_back(part.unsqueeze(axis));
  }
  return concatenate(slices, axis);
}

Tensor pad(const Tensor& x, const Integers& before, const Integers& after, double value) {
  if (before.rank() != after.rank() || before.rank() > x.rank()) {
    fail("pad: {} before and {} after need the same number of entries, at most one for each axis of {}", Shape(before),
         Shape(after), x.shape());
  }
  const auto for_every_axis = [&](Shape cells) {
    while (cells.rank() < x.rank()) cells.insert(0, 0);
    return cells;
  };
  return primitive::pad(x, for_every_axis(before), for_every_axis(after), value);
}

Tensor gather(const Tensor& x, const Tensor& indices, int axis) { return primitive::gather(x, indices, axis); }

Tensor one_hot(const Tensor& labels, Index classes, DType type) {
  return label_mask("one_hot", labels, classes, labels.rank(), working_type(type)).to(type);
}

std::vector<Operator> layout_entries() {
  constexpr Category category = Category::layout;
  return {
      unary_entry(
          category, "Flatten", {}, [](const Tensor& x) { return flatten(x); }, "Merges every axis after the batch"),
      {.name = "Reshape",
       .category = category,
       .help = "The same elements in another shape",
       .attributes = {list_attribute("shape", "The sizes; 0 copies the input's, and one -1 takes what is left", -1)},
       .apply = apply_reshape},
      {.name = "Transpose",
       .aliases = {"Permute"},
       .category = category,
       .help = "Reorders the axes",
       .attributes = {list_attribute("perm", "The input's axes, in their new order", -max_rank)},
       .apply = [](const Call& call) { return Tensors{call.inputs[0].permute(list_of(call, "perm"))}; }},
      joining_entry("Concat", {"Concatenate", "Join"}, concatenate, "Joins tensors along one of their axes"),
      joining_entry("Stack", {}, stack, "Joins tensors of one shape along a new axis"),
      {.name = "Pad",
       .aliases = {"Padding"},
       .category = category,
       .help = "Surrounds the last axes with a value",
       .attributes = {list_attribute("before", "The cells added before each of the last axes", 0),
                      list_attribute("after", "The cells added after each of them", 0),
                      number_attribute("value", "What the new cells hold", 0)},
       .apply = apply_pad},
      {.name = "Gather",
       .aliases = {"IndexSelect"},
       .category = category,
       .help = "The slices at the given indices along an axis",
       .inputs = {{"x"}, {"indices"}},
       .attributes = {axis_attribute("The axis that the indices count along", 0)},
       .apply = [](const Call& call) { return Tensors{gather(call.inputs[0], call.inputs[1], axis_of(call))}; }},
      {.name = "OneHot",
       .category = category,
       .help = "Adds a last axis that holds 1 at each label and 0 elsewhere",
       .inputs = {{"labels"}},
       .attributes = {count_attribute("classes", "The size of the new axis")},
       .apply =
           [](const Call& call) {
             return Tensors{one_hot(call.inputs[0], attribute<Index>(call.attributes, "classes"))};
           }},
  };
}

}  // namespace weft
