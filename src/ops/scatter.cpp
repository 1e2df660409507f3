#include "weft/ops/scatter.h"

#include <array>
#include <limits>

#include "core/fail.h"
#include "ops/operands.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

Reduction reduction_of(Scattering scattering) {
  if (scattering == Scattering::add) return Reduction::sum;
  if (scattering == Scattering::multiply) return Reduction::product;
  return scattering == Scattering::maximum ? Reduction::maximum : Reduction::minimum;
}

/// The updates are numbered, and each place takes the one with the highest number that was sent to it.
Tensor overwritten(const Tensor& rows, const Tensor& places, const Tensor& updates) {
  const Index count = places.elements();
  const DType type = count <= std::numeric_limits<std::int32_t>::max() ? DType::int32 : DType::int64;
  const Tensor latest =
      primitive::scatter(Reduction::maximum, positions_from(rows, 0, count).to(type), places, 0, rows.size(0));
  if (rows.size(1) != 1 || count == 0) {
    // Whole rows are copied faster than they are chosen element by element.
    const Tensor sources =
        where(latest < 0, positions_from(rows, 0, rows.size(0)), latest.to(DType::int64) + rows.size(0));
    return primitive::gather(primitive::concatenate(std::array{rows, updates}, 0), sources, 0);
  }
  const Tensor sent = primitive::gather(updates, maximum(latest, 0), 0);
  return where(latest.unsqueeze(1) < 0, rows, sent);
}

Tensor combined(const Tensor& rows, const Tensor& places, const Tensor& updates, Reduction reduction) {
  const DType working = is_floating(rows.dtype()) ? working_type(rows.dtype()) : rows.dtype();
  const Tensor sent = primitive::scatter(reduction, updates.to(working), places, 0, rows.size(0));
  return primitive::map(folding(reduction), rows.to(working), sent).to(rows.dtype());
}

/// `places` number the first `axes` axes of `x`, and each has a slice of `updates`.
Tensor scatter_rows(const Tensor& x, int axes, const Tensor& places, const Tensor& updates, Scattering scattering) {
  const Tensor rows = as_rows(x, axes);
  const Tensor flat = places.reshape({places.elements()});
  const Tensor slices = updates.reshape({places.elements(), rows.size(1)}).to(x.dtype());
  return (scattering == Scattering::overwrite ? overwritten(rows, flat, slices)
                                              : combined(rows, flat, slices, reduction_of(scattering)))
      .reshape(x.shape());
}

Tensors apply_tensor_scatter(const Call& call) {
  return {tensor_scatter(call.inputs[0], call.inputs[1], optional_at(call.inputs, 2),
                         {.axis = axis_of(call), .circular = word_of(call, "mode") == "circular"})};
}

}  // namespace

Tensor scatter_elements(const Tensor& x, const Tensor& indices, const Tensor& updates, int axis,
                        Scattering scattering) {
  if (indices.shape() != updates.shape()) {
    fail("scatter_elements: indices {} and updates {} must be the same shape", indices.shape(), updates.shape());
  }
  return scatter_rows(x, x.rank(), element_positions("scatter_elements", x.shape(), indices, axis), updates,
                      scattering);
}

Tensor scatter_nd(const Tensor& x, const Tensor& indices, const Tensor& updates, Scattering scattering) {
  if (indices.rank() == 0 || indices.size(-1) > x.rank()) {
    fail("scatter_nd: indices {} must end with an axis of at most one coordinate for each axis of {}", indices.shape(),
         x.shape());
  }
  const auto axes = static_cast<int>(indices.size(-1));
  const Shape expected = joined(axes_between(indices.shape(), 0, indices.rank() - 1), x.shape().from(axes));
  if (updates.shape() != expected) {
    fail("scatter_nd: indices {} into {} need updates {}, not {}", indices.shape(), x.shape(), expected,
         updates.shape());
  }
  const Tensor places = tuple_positions("scatter_nd", axes_between(x.shape(), 0, axes), indices);
  return scatter_rows(x, axes, places, updates, scattering);
}

Tensor tensor_scatter(const Tensor& cache, const Tensor& update, const Tensor& starts,
                      const TensorScatterOptions& options) {
  const int axis = resolve_axis("tensor_scatter", options.axis, cache.shape());
  if (axis == 0) fail("tensor_scatter: axis {} of {} is the batch, so choose a later one", options.axis, cache.shape());
  const Index capacity = cache.size(axis);
  Shape expected = cache.shape();
  if (update.rank() == cache.rank()) expected[axis] = std::min(update.size(axis), capacity);
  if (update.shape() != expected) {
    fail("tensor_scatter: the update {} may differ from the cache {} only by being shorter on axis {}", update.shape(),
         cache.shape(), axis);
  }
  Tensor places = positions_from(cache, 0, update.size(axis));
  if (starts.defined()) {
    if (starts.shape() != Shape{cache.size(0)}) {
      fail("tensor_scatter: the write indices {} need one entry for each of the {} in the batch", starts.shape(),
           cache.size(0));
    }
    const Tensor firsts = as_positions("tensor_scatter", starts).reshape(along_axis(axis + 1, 0, cache.size(0)));
    const Index last = capacity - update.size(axis);
    places =
        options.circular
            ? within_period(within_period(firsts, capacity) + places, capacity)
            : checked_positions(firsts, last, fmt::format("tensor_scatter: a write index is outside 0 to {}", last)) +
                  places;
  }
  const Tensor along = places.broadcast_to(axes_between(update.shape(), 0, axis + 1));
  const Tensor rows = flat_positions(axes_between(cache.shape(), 0, axis + 1), along, axis);
  return scatter_rows(cache, axis + 1, rows, update, Scattering::overwrite);
}

std::vector<Operator> scatter_entries() {
  constexpr Category category = Category::indexing;
  const Attribute reduction = word_attribute("reduction", "How updates meet what is there; with none, the last stays",
                                             {"none", "add", "mul", "max", "min"});
  const std::vector<Port> ports{{"x"}, {"indices"}, {"updates"}};
  return {
      {.name = "ScatterElements",
       .category = category,
       .help = "A copy with each update sent to its own place, but for the index along one axis",
       .inputs = ports,
       .attributes = {axis_attribute("The axis that the indices count along", 0), reduction},
       .onnx = OnnxForm{.attributes = {"axis", "reduction"}},
       .apply =
           [reduction](const Call& call) {
             return Tensors{scatter_elements(call.inputs[0], call.inputs[1], call.inputs[2], axis_of(call),
                                             choice_of<Scattering>(call, reduction))};
           }},
      {.name = "ScatterND",
       .category = category,
       .help = "A copy with slices sent to the coordinates along the last axis of the indices",
       .inputs = ports,
       .attributes = {reduction},
       .onnx = OnnxForm{.attributes = {"reduction"}},
       .apply =
           [reduction](const Call& call) {
             return Tensors{
                 scatter_nd(call.inputs[0], call.inputs[1], call.inputs[2], choice_of<Scattering>(call, reduction))};
           }},
      {.name = "TensorScatter",
       .category = category,
       .help = "A copy of a cache with a sequence written into it, at a position for each entry of the batch",
       .inputs = {{"cache"}, {"update"}, {"write_indices", Port::Count::optional}},
       .attributes = {axis_attribute("The axis of the sequence", -2),
                      word_attribute("mode", "Whether writing past the end is refused or wraps around",
                                     {"linear", "circular"})},
       .onnx = OnnxForm{.attributes = {"axis", "mode"}},
       .apply = apply_tensor_scatter},
  };
}

}  // namespace weft
