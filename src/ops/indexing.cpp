#include "weft/ops/indexing.h"

#include "core/fail.h"
#include "ir/shape_rules.h"
#include "ops/labels.h"
#include "ops/operands.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

/// DirectML gives all of an operator's tensors one rank, by adding leading axes of size 1.
Tensor with_rank(std::string_view caller, const Tensor& x, Index rank) {
  if (rank > max_rank) fail("{}: a tensor has at most {} axes, not {}", caller, max_rank, rank);
  const int spare = x.rank() - static_cast<int>(rank);
  if (axes_between(x.shape(), 0, spare).elements() != 1) {
    fail("{}: {} must have size 1 on all but its last {} axes", caller, x.shape(), rank);
  }
  return x.reshape(joined(Shape::filled(-spare, 1), x.shape().from(std::max(spare, 0))));
}

/// Without the leading axes that the attribute `name`, if it is given, leaves out.
Tensor meaningful_part(std::string_view caller, const Call& call, std::size_t port, std::string_view name) {
  return has(call, name) ? with_rank(caller, call.inputs[port], integer_of(call, name)) : call.inputs[port];
}

Attribute dimensions_attribute(std::string_view name, std::string_view help) {
  return optional(integer_attribute(name, help, {}, 0));
}

int place_of_new_axis(const Tensor& indices, int axis) {
  if (axis < -indices.rank() - 1 || axis > indices.rank()) {
    fail("one_hot: indices {} have no place for an axis {}", indices.shape(), axis);
  }
  return axis < 0 ? axis + indices.rank() + 1 : axis;
}

/// Reverses the first `lengths` slices along `axis`. The axes that `lengths` lacks at its end move whole.
Tensor reverse_starts(const Tensor& x, const Tensor& lengths, int axis) {
  const Shape lines = axes_between(x.shape(), 0, lengths.rank());
  const Tensor places = positions_from(x, 0, lines[axis]).reshape(along_axis(lines.rank(), axis, lines[axis]));
  const Tensor sources = where(places < lengths, lengths - 1 - places, places).broadcast_to(lines);
  return primitive::gather(as_rows(x, lines.rank()), flat_positions(lines, sources, axis), 0).reshape(x.shape());
}

Tensors apply_gather(const Call& call) {
  const Tensor& x = call.inputs[0];
  const Tensor result = gather(x, meaningful_part("Gather", call, 1, "index_dimensions"), axis_of(call));
  return {has(call, "index_dimensions") ? with_rank("Gather", result, x.rank()) : result};
}

Tensors apply_gather_nd(const Call& call) {
  const Tensor result = gather_nd(meaningful_part("GatherND", call, 0, "input_dimensions"),
                                  meaningful_part("GatherND", call, 1, "index_dimensions"),
                                  static_cast<int>(std::min<Index>(integer_of(call, "batch_dims"), max_rank)));
  const bool keeps_rank = has(call, "input_dimensions") || has(call, "index_dimensions");
  return {keeps_rank ? with_rank("GatherND", result, call.inputs[0].rank()) : result};
}

Tensors apply_one_hot(const Call& call) {
  const int axis = axis_of(call);
  const Tensor indices = flag_of(call, "keep_rank") ? call.inputs[0].squeeze(axis) : call.inputs[0];
  const Index depth = integer_of(call, "depth");
  const Tensor values = optional_at(call.inputs, 1);
  if (values.defined()) return {one_hot(indices, depth, values, axis)};
  return {label_mask("one_hot", indices, depth, place_of_new_axis(indices, axis), DType::float32).to(DType::float32)};
}

Tensors apply_reverse_sequence(const Call& call) {
  const Index time_axis = integer_of(call, "time_axis");
  const Index batch_axis = integer_of(call, "batch_axis");
  if (time_axis > 1 || batch_axis != 1 - time_axis) {
    fail("ReverseSequence: one of time_axis and batch_axis must be 0 and the other 1, not {} and {}", time_axis,
         batch_axis);
  }
  return {reverse_sequence(call.inputs[0], call.inputs[1], static_cast<int>(time_axis))};
}

Operator along_axis_entry(std::string_view name, std::vector<std::string_view> aliases, std::string_view second_port,
                          Tensor (*function)(const Tensor&, const Tensor&, int), std::string_view help) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = Category::indexing,
          .help = help,
          .inputs = {{"x"}, {second_port}},
          .attributes = {axis_attribute("The axis that the second input counts along", 0)},
          .apply = [function](const Call& call) {
            return Tensors{function(call.inputs[0], call.inputs[1], axis_of(call))};
          }};
}

}  // namespace

Tensor gather(const Tensor& x, const Tensor& indices, int axis) {
  const Index size = x.size(resolve_axis("gather", axis, x.shape()));
  return primitive::gather(x, counted_from_start("gather", indices, size), axis);
}

Tensor gather_elements(const Tensor& x, const Tensor& indices, int axis) {
  return primitive::gather(x.reshape({x.elements()}), element_positions("gather_elements", x.shape(), indices, axis),
                           0);
}

Tensor gather_nd(const Tensor& x, const Tensor& indices, int batch_axes) {
  if (batch_axes < 0 || batch_axes >= indices.rank() || indices.size(-1) > x.rank() - batch_axes ||
      axes_between(x.shape(), 0, batch_axes) != axes_between(indices.shape(), 0, batch_axes)) {
    fail(
        "gather_nd: {} and indices {} must start with the same {} batch axes, and the indices end with an axis of at "
        "most one coordinate for each other axis",
        x.shape(), indices.shape(), batch_axes);
  }
  const int indexed = batch_axes + static_cast<int>(indices.size(-1));
  const Shape cells = axes_between(x.shape(), batch_axes, indexed);
  Tensor rows = tuple_positions("gather_nd", cells, indices);
  if (batch_axes > 0) {
    const Shape batches = axes_between(x.shape(), 0, batch_axes);
    rows = rows + positions_from(x, 0, batches.elements(), cells.elements())
                      .reshape(joined(batches, Shape::filled(rows.rank() - batch_axes, 1)));
  }
  const Shape slice = x.shape().from(indexed);
  return primitive::gather(x.reshape(joined({axes_between(x.shape(), 0, indexed).elements()}, slice)), rows, 0);
}

Tensor one_hot(const Tensor& labels, Index classes, DType type) {
  return label_mask("one_hot", labels, classes, labels.rank(), working_type(type)).to(type);
}

Tensor one_hot(const Tensor& indices, Index classes, const Tensor& values, int axis) {
  if (classes < 1) fail("one_hot: there must be at least one class, not {}", classes);
  if (values.elements() != 2) fail("one_hot: the values must be two, off and on, not {}", values.shape());
  axis = place_of_new_axis(indices, axis);
  const Tensor whole = is_integer(indices.dtype()) ? indices : indices.to(DType::int64);
  const Tensor column = counted_from_start("one_hot", whole, classes).unsqueeze(axis);
  const Tensor places = positions_from(indices, 0, classes).reshape(along_axis(column.rank(), axis, classes));
  const Tensor pair = values.reshape({2});
  return where(equal(column, places), pair.slice(0, 1, 2), pair.slice(0, 0, 1));
}

Tensor reverse_subsequences(const Tensor& x, const Tensor& lengths, int axis) {
  axis = resolve_axis("reverse_subsequences", axis, x.shape());
  Shape lines = x.shape();
  lines[axis] = 1;
  if (!ir::broadcasts_to(lengths.shape(), lines)) {
    fail("reverse_subsequences: the lengths {} must broadcast to {}, one for each line of {} along axis {}",
         lengths.shape(), lines, x.shape(), axis);
  }
  const Tensor capped = minimum(as_positions("reverse_subsequences", lengths), x.size(axis));
  const Tensor checked = checked_positions(capped, x.size(axis), "reverse_subsequences: a length is negative");
  return reverse_starts(x, with_rank("reverse_subsequences", checked, x.rank()), axis);
}

Tensor reverse_sequence(const Tensor& x, const Tensor& lengths, int time_axis) {
  if (time_axis != 0 && time_axis != 1) fail("reverse_sequence: time must be axis 0 or 1, not {}", time_axis);
  if (x.rank() < 2 || lengths.shape() != Shape{x.size(1 - time_axis)}) {
    fail("reverse_sequence: {} needs axes for time and the batch, and lengths {} an entry for each place on axis {}",
         x.shape(), lengths.shape(), 1 - time_axis);
  }
  const Index steps = x.size(time_axis);
  const Tensor checked = checked_positions(as_positions("reverse_sequence", lengths), steps,
                                           fmt::format("reverse_sequence: a length is outside 0 to {}", steps));
  return reverse_starts(x, checked.unsqueeze(time_axis), time_axis);
}

std::vector<Operator> indexing_entries() {
  constexpr Category category = Category::indexing;
  const Attribute index_dimensions = dimensions_attribute(
      "index_dimensions", "If given, only so many last axes of the indices count, and the result has the input's rank");
  return {
      {.name = "Gather",
       .aliases = {"IndexSelect"},
       .category = category,
       .help = "The slices at the given indices along an axis. Negative ones count from the end",
       .inputs = {{"x"}, {"indices"}},
       .attributes = {axis_attribute("The axis that the indices count along", 0), index_dimensions},
       .onnx = OnnxForm{.attributes = {"axis"}},
       .apply = apply_gather},
      in_onnx(along_axis_entry("GatherElements", {"GatherElemends"}, "indices", gather_elements,
                               "One element for each index, from the index's own place but for one axis"),
              {.attributes = {"axis"}}),
      {.name = "GatherND",
       .category = category,
       .help = "The slices at the coordinates along the last axis of the indices",
       .inputs = {{"x"}, {"indices"}},
       .attributes = {integer_attribute("batch_dims", "The leading axes that both inputs share", 0, 0),
                      dimensions_attribute("input_dimensions", "If given, only so many last axes of the input count"),
                      index_dimensions},
       .onnx = OnnxForm{.attributes = {"batch_dims"}},
       .apply = apply_gather_nd},
      {.name = "OneHot",
       .category = category,
       .help =
           "Adds an axis that marks each label: with 1 among 0s, refusing one outside the classes, or else with the "
           "values [off, on], counting negative ones from the end and leaving those out of range unmarked",
       .inputs = {{"labels"}, {"values", Port::Count::optional}},
       .attributes = {with_aliases(count_attribute("depth", "The size of the new axis"), {"classes"}),
                      axis_attribute("The place of the new axis", -1),
                      flag_attribute("keep_rank", "Whether the labels have that axis already, with size 1", false)},
       .onnx = OnnxForm{.inputs = {"labels", "depth", "values"}, .attributes = {"axis"}},
       .apply = apply_one_hot},
      {.name = "ReverseSequence",
       .category = category,
       .help = "Reverses the first steps of each sequence in a batch",
       .inputs = {{"x"}, {"lengths"}},
       .attributes = {integer_attribute("batch_axis", "0 or 1", 1, 0),
                      integer_attribute("time_axis", "The other of 0 and 1", 0, 0)},
       .onnx = OnnxForm{.attributes = {"batch_axis", "time_axis"}},
       .apply = apply_reverse_sequence},
      along_axis_entry("ReverseSubsequences", {}, "lengths", reverse_subsequences,
                       "Reverses the first elements of each line, which has its own length, capped at the axis's size"),
  };
}

}  // namespace weft
