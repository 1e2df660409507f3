#include "weft/ops/selection.h"

#include <algorithm>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/positions.h"
#include "tensor/known_values.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"

namespace weft {
namespace {

/// The row-major numbers of the elements that are not zero.
std::vector<Index> places_of_truth(std::string_view caller, const Tensor& x) {
  const Tensor known = known_values(caller, x.to(DType::boolean));
  const std::span<const bool> truths = known.data<bool>();
  std::vector<Index> places(std::ranges::count(truths, true));
  // With no branch, which the elements would make hard to predict.
  for (Index place = 0, found = 0; found < std::ssize(places); found += Index{truths[place++]}) places[found] = place;
  return places;
}

Tensor vector_beside(const Tensor& x, const std::vector<Index>& values) {
  const DeviceScope scope(x.device());
  return Tensor::from_values(values, {values.size()});
}

/// [places, rank], from row-major numbers of x's elements.
Tensor coordinates_in(const Tensor& x, const Tensor& places) {
  return within_period(quotient(places.unsqueeze(1), strides_of(x.shape(), x)), as_tensor(x.shape(), x));
}

Tensors apply_compress(const Call& call) {
  const std::optional<int> axis = has(call, "axis") ? std::optional(axis_of(call)) : std::nullopt;
  return {compress(call.inputs[0], call.inputs[1], axis)};
}

Tensors apply_nonzero_coordinates(const Call& call) {
  const auto [count, coordinates] = nonzero_coordinates(call.inputs[0]);
  return {count, coordinates};
}

}  // namespace

Tensor compress(const Tensor& x, const Tensor& condition, std::optional<int> axis) {
  if (condition.rank() != 1) fail("compress: the condition must be a vector, not {}", condition.shape());
  const Tensor slices = axis ? x : x.reshape({x.elements()});
  const int along = resolve_axis("compress", axis.value_or(0), slices.shape());
  const std::vector<Index> places = places_of_truth("compress", condition);
  if (!places.empty() && places.back() >= slices.size(along)) {
    fail("compress: the condition picks position {}, which is outside axis {} of {}", places.back(), along,
         slices.shape());
  }
  return primitive::gather(slices, vector_beside(x, places), along);
}

Tensor nonzero(const Tensor& x) {
  Tensor rest = vector_beside(x, places_of_truth("nonzero", x)).unsqueeze(0);
  if (x.rank() == 0) return rest.slice(0, 0, 0);
  Tensors coordinates(x.rank());
  for (int axis = x.rank() - 1; axis > 0; --axis) {
    const Tensor higher = quotient(rest, x.size(axis));
    coordinates[axis] = rest - higher * x.size(axis);
    rest = higher;
  }
  coordinates[0] = rest;
  return primitive::concatenate(coordinates, 0);
}

NonZeroCoordinates nonzero_coordinates(const Tensor& x) {
  const Index size = x.elements();
  if (size > std::numeric_limits<std::uint32_t>::max()) {
    fail("nonzero_coordinates: {} must have fewer than 2^32 elements, since they are counted in uint32", x.shape());
  }
  const Tensor truths = x.to(DType::boolean).to(DType::int64).reshape({size});
  // A zero element adds nothing to the row that it is sent to.
  const Tensor rows = primitive::scan(Reduction::sum, truths, 0) - truths;
  const Tensor places = primitive::scatter(Reduction::sum, positions_from(x, 0, size) * truths, rows, 0, size);
  return {primitive::reduce(Reduction::sum, truths, axis_bit(0)).to(DType::uint32),
          coordinates_in(x, places).to(DType::uint32)};
}

std::vector<Operator> selection_entries() {
  constexpr Category category = Category::indexing;
  return {
      {.name = "Compress",
       .category = category,
       .help = "The slices at which a condition is true",
       .inputs = {{"x"}, {"condition"}},
       .attributes = {optional(axis_attribute("The axis to choose along; by default the input is flattened", 0))},
       .onnx = OnnxForm{.attributes = {"axis"}},
       .reads_values = true,
       .apply = apply_compress},
      {.name = "NonZero",
       .category = category,
       .help = "The int64 coordinates [rank, count] of the elements that are not zero",
       .onnx = OnnxForm{},
       .reads_values = true,
       .apply = [](const Call& call) { return Tensors{nonzero(call.inputs[0])}; }},
      {.name = "NonZeroCoordinates",
       .category = category,
       .help = "In uint32, how many elements are not zero, and their coordinates [elements, rank] followed by zeros",
       .outputs = {{"count"}, {"coordinates"}},
       .apply = apply_nonzero_coordinates},
  };
}

}  // namespace weft
