#include "weft/ops/sorting.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "core/fail.h"
#include "core/layout.h"
#include "ops/entry.h"
#include "tensor/known_values.h"
#include "tensor/primitives.h"
#include "weft/ops/indexing.h"

namespace weft {
namespace {

Sorted first_in_order(const Tensor& x, Index count, int axis, bool descending) {
  const Tensor indices = primitive::sort_order(x, axis, descending).slice(axis, 0, count);
  return {gather_elements(x, indices, axis), indices};
}

/// The positions of the rows, in groups of equal ones. The groups ascend, and so do the positions in each.
template <class T>
std::vector<std::vector<Index>> equal_rows(const std::vector<T>& elements, Index rows) {
  const Index length = rows == 0 ? 0 : std::ssize(elements) / rows;
  const auto precedes = [&](Index first, Index second) {
    const auto row = [&](Index position) { return std::span(elements).subspan(position * length, length); };
    return std::ranges::lexicographical_compare(row(first), row(second),
                                                [](T a, T b) { return a < b || (std::isnan(b) && !std::isnan(a)); });
  };
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, precedes);
  std::vector<std::vector<Index>> groups;
  for (const Index position : order) {
    if (groups.empty() || precedes(groups.back().front(), position)) groups.emplace_back();
    groups.back().push_back(position);
  }
  return groups;
}

std::vector<std::vector<Index>> equal_slices(const Tensor& x, int axis) {
  // They take no memory, however many there are, but their positions do.
  constexpr Index most_empty_slices = Index{1} << 20;
  if (x.elements() == 0 && x.size(axis) > most_empty_slices) {
    fail("unique: {} is past the limit of {} empty slices", x.shape(), most_empty_slices);
  }
  Shape order = axes_in_order(x.rank());
  order.erase(axis);
  order.insert(0, axis);
  const Tensor rows = x.permute(order);
  if (is_floating(x.dtype())) return equal_rows(known_elements<double>("unique", rows), x.size(axis));
  std::vector<Index> elements = known_elements<Index>("unique", rows);
  // With its top bit flipped, an unsigned number keeps its place among signed ones.
  if (x.dtype() == DType::uint64) {
    for (Index& element : elements) element ^= std::numeric_limits<Index>::min();
  }
  return equal_rows(elements, x.size(axis));
}

Tensor list_tensor(const std::vector<Index>& entries) { return Tensor::from_values(entries, {entries.size()}); }

Tensors apply_top_k(const Call& call) {
  const Sorted top =
      top_k(call.inputs[0], integer_of(call, "k"), {.axis = axis_of(call), .largest = flag_of(call, "largest")});
  return {top.values, top.indices};
}

Tensors apply_unique(const Call& call) {
  UniqueOptions options{.sorted = flag_of(call, "sorted")};
  if (has(call, "axis")) options.axis = axis_of(call);
  const Unique found = unique(call.inputs[0], options);
  return {found.values, found.indices, found.inverse_indices, found.counts};
}

}  // namespace

Sorted sort(const Tensor& x, SortOptions options) {
  const int axis = resolve_axis("sort", options.axis, x.shape());
  return first_in_order(x, x.size(axis), axis, options.descending);
}

Sorted top_k(const Tensor& x, Index k, TopKOptions options) {
  const int axis = resolve_axis("top_k", options.axis, x.shape());
  if (k < 0 || k > x.size(axis))
    fail("top_k: k must be from 0 to {} for axis {} of {}, not {}", x.size(axis), axis, x.shape(), k);
  return first_in_order(x, k, axis, options.largest);
}

Unique unique(const Tensor& x, UniqueOptions options) {
  const Tensor source = options.axis ? x : x.reshape({-1});
  const int axis = resolve_axis("unique", options.axis.value_or(0), source.shape());
  std::vector<std::vector<Index>> groups = equal_slices(source, axis);
  if (!options.sorted) std::ranges::sort(groups);
  std::vector<Index> firsts;
  std::vector<Index> counts;
  std::vector<Index> inverse(source.size(axis));
  for (const std::vector<Index>& group : groups) {
    for (const Index position : group) inverse[position] = std::ssize(firsts);
    firsts.push_back(group.front());
    counts.push_back(std::ssize(group));
  }
  const Tensor indices = list_tensor(firsts);
  return {primitive::gather(source, indices, axis), indices, list_tensor(inverse), list_tensor(counts)};
}

std::vector<Operator> sorting_entries() {
  Attribute k = integer_attribute("k", "How many elements to keep", {}, 0);
  k.positional = true;
  return {
      {.name = "TopK",
       .category = Category::indexing,
       .help =
           "The k largest or smallest elements along an axis, in order; ties keep theirs, and NaN counts as largest",
       .outputs = {{"values"}, {"indices"}},
       .attributes = {k, axis_attribute("The axis to search along", -1),
                      flag_attribute("largest", "Whether to keep the largest, and not the smallest", true),
                      flag_attribute("sorted", "Whether the order matters; they come in order either way", true)},
       .onnx = OnnxForm{.inputs = {"x", "k"}, .attributes = {"axis", "largest", "sorted"}},
       .apply = apply_top_k},
      {.name = "Unique",
       .category = Category::indexing,
       .help = "The distinct elements or slices, with where each first appears and how often; all NaNs count as one",
       .outputs = {{"y"}, {"indices"}, {"inverse_indices"}, {"counts"}},
       .attributes = {optional(axis_attribute("The axis whose slices are compared; without one, the elements are", 0)),
                      flag_attribute("sorted", "Whether they ascend, or else come as they first appear", true)},
       .onnx = OnnxForm{.attributes = {"axis", "sorted"}},
       .reads_values = true,
       .apply = apply_unique},
  };
}

}  // namespace weft
