#include "backend/printer/product_form.h"

#include <algorithm>
#include <bit>

#include "compiler/order_loops.h"

namespace weft::printer {
namespace {

using Form = ProductForm::Kind;

// The widest vectors. A panel holds whole ones, so narrower processors divide it evenly too.
constexpr Index widest_vector_bytes = 64;

double turns_in(const Kernel& kernel, LoopRole role) { return static_cast<double>(kernel.turns(role)); }

Index lanes_of(const Kernel& kernel, const Plan& plan) {
  return widest_vector_bytes / static_cast<Index>(size_of(plan.buffer_of(kernel.writes[0]).type));
}

/// Puts some loops in a new order, among the places that they have.
void reorder(Kernel& kernel, const std::vector<int>& places, const std::vector<int>& order) {
  std::vector<std::vector<Index>*> lists{&kernel.extents, &kernel.writes[0].strides};
  for (Access& read : kernel.reads) lists.push_back(&read.strides);
  for (std::vector<Index>* list : lists) {
    const std::vector<Index> before = *list;
    for (std::size_t at = 0; at < places.size(); ++at) (*list)[places[at]] = before[order[at]];
  }
}

/// The terms follow the first factor through memory. The last loop over the rows is taken in blocks, so it should be
/// long.
void order_for_panels(Kernel& kernel) {
  std::vector<int> places = loops_in(kernel, LoopRole::term);
  std::vector<int> order = places;
  std::ranges::stable_sort(order, std::greater{}, [&](int loop) { return std::abs(kernel.reads[0].strides[loop]); });
  reorder(kernel, places, order);
  order = places = loops_in(kernel, LoopRole::row);
  std::ranges::stable_sort(order, {}, [&](int loop) { return std::min<Index>(kernel.extents[loop], 8); });
  reorder(kernel, places, order);
}

/// The loops in a role along which an operand's elements differ.
std::vector<int> moving_loops(const Kernel& kernel, const Access& operand, LoopRole role) {
  std::vector<int> loops = loops_in(kernel, role);
  std::erase_if(loops, [&](int loop) { return operand.strides[loop] == 0; });
  return loops;
}

/// Gives these loops row-major strides, from `stride` up.
void pack_strides(const Kernel& kernel, Access& operand, const std::vector<int>& loops, Index stride) {
  for (auto loop = loops.rbegin(); loop != loops.rend(); stride *= kernel.extents[*loop++])
    operand.strides[*loop] = stride;
}

/// Tells apart the orders in which kernels want an operand.
std::vector<Index> key_of(const Kernel& kernel, const Access& operand, Index width) {
  std::vector<Index> key{operand.buffer, operand.offset, width};
  for (const LoopRole role : {LoopRole::batch, LoopRole::column, LoopRole::term}) {
    for (const int loop : loops_in(kernel, role))
      key.insert(key.end(), {static_cast<Index>(role), kernel.extents[loop], operand.strides[loop]});
  }
  return key;
}

/// Whether the second factor is stored, and would not grow by lying in the order of the loops, as windows of an image
/// do.
bool can_store_in_order(const Kernel& kernel, const Plan& plan, const StoredArrays& stored) {
  const Access& factor = kernel.reads[1];
  const Buffer& buffer = plan.buffer_of(factor);
  const Bytes* values = stored.values_of(buffer);
  double bytes =
      static_cast<double>(size_of(buffer.type)) * turns_in(kernel, LoopRole::column) * turns_in(kernel, LoopRole::term);
  for (const int loop : moving_loops(kernel, factor, LoopRole::batch))
    bytes *= static_cast<double>(kernel.extents[loop]);
  return values != nullptr && bytes <= static_cast<double>(values->size());
}

/// As [batch][panel][term][width]. The strides along columns and terms then only tell those loops' roles.
void store_as_panels(Kernel& kernel, Index width, Plan& plan, StoredArrays& stored) {
  Access& factor = kernel.reads[1];
  const std::vector<int> batch = moving_loops(kernel, factor, LoopRole::batch);
  const auto find_offsets = [&] {
    const std::vector<Index> columns = offsets_along(kernel, factor, loops_in(kernel, LoopRole::column));
    const std::vector<Index> terms = offsets_along(kernel, factor, loops_in(kernel, LoopRole::term));
    std::vector<Index> offsets;
    for (const Index start : offsets_along(kernel, factor, batch)) {
      for (Index first = 0; first < std::ssize(columns); first += width) {
        for (const Index term : terms) {
          for (Index column = first; column < first + width; ++column)
            offsets.push_back(column < std::ssize(columns) ? start + term + columns[column] : StoredArrays::padding);
        }
      }
    }
    return offsets;
  };
  factor.buffer = stored.copy_of(factor, key_of(kernel, factor, width), find_offsets, plan);
  factor.offset = 0;
  pack_strides(kernel, factor, batch, round_up(kernel.turns(LoopRole::column), width) * kernel.turns(LoopRole::term));
}

/// With the batch innermost, as a depthwise convolution's channels are in its images.
void store_along_batch(Kernel& kernel, Plan& plan, StoredArrays& stored) {
  Access& factor = kernel.reads[1];
  std::vector<int> loops;
  for (const LoopRole role : {LoopRole::column, LoopRole::term, LoopRole::batch})
    std::ranges::copy(moving_loops(kernel, factor, role), std::back_inserter(loops));
  factor.buffer =
      stored.copy_of(factor, key_of(kernel, factor, 0), [&] { return offsets_along(kernel, factor, loops); }, plan);
  factor.offset = 0;
  pack_strides(kernel, factor, loops, 1);
}

/// Many rows keep two vectors of sums each. Few need more, so that the processor has several sums to work on at once.
Index panel_width(const Kernel& kernel, Index lanes) {
  const Index columns = kernel.turns(LoopRole::column);
  if (columns <= lanes)
    return std::max(lanes / 4, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(columns))));
  const std::vector<int> rows = loops_in(kernel, LoopRole::row);
  const Index most = (!rows.empty() && kernel.extents[rows.back()] >= 4 ? 2 : 4) * lanes;
  return round_up(divide_up(columns, divide_up(columns, most)), lanes);
}

// Rough cycles for each turn of the batch.

double panel_cycles(const Kernel& kernel, Index lanes, bool packs) {
  const auto vectors = static_cast<double>(divide_up(kernel.turns(LoopRole::column), lanes));
  const double rows = turns_in(kernel, LoopRole::row);
  const double columns = turns_in(kernel, LoopRole::column);
  const bool stores_vectors = innermost_stride(kernel, kernel.writes[0], LoopRole::column) == 1;
  return turns_in(kernel, LoopRole::term) * (std::max(rows * vectors / 2, 4.) + (packs ? columns : 0)) +
         rows * (stores_vectors ? vectors : columns);
}

std::pair<double, Form> cheapest_without_panels(const Kernel& kernel, const Plan& plan) {
  const double sums = turns_in(kernel, LoopRole::row) * turns_in(kernel, LoopRole::column);
  const double terms = turns_in(kernel, LoopRole::term);
  const std::vector<int> batch = loops_in(kernel, LoopRole::batch);
  const bool fills_vectors =
      !batch.empty() && kernel.extents[batch.back()] >= 8 && kernel.writes[0].strides[batch.back()] == 1;
  const std::pair plain{sums * terms * (fills_vectors && terms <= 64 ? 0.2 : 2), Form::plain};
  const std::vector<int> loops = loops_in(kernel, LoopRole::term);
  if (loops.size() != 1 || kernel.reads[0].strides[loops[0]] != 1 || kernel.reads[1].strides[loops[0]] != 1)
    return plain;
  return std::min(plain, {sums * (terms / static_cast<double>(lanes_of(kernel, plan)) + 12), Form::dots});
}

}  // namespace

ProductForm arrange_product(Kernel& kernel, Plan& plan, StoredArrays& stored) {
  const Index lanes = lanes_of(kernel, plan);
  auto [least, kind] = cheapest_without_panels(kernel, plan);
  Kernel swapped = kernel;
  std::swap(swapped.reads[0], swapped.reads[1]);
  for (const Kernel& candidate : {Kernel(kernel), swapped}) {
    const double cycles = panel_cycles(candidate, lanes, !can_store_in_order(candidate, plan, stored));
    if (cycles >= least) continue;
    least = cycles;
    kind = Form::panels;
    kernel = candidate;
  }
  if (kind == Form::plain && kernel.turns(LoopRole::batch) > 1 && can_store_in_order(kernel, plan, stored))
    store_along_batch(kernel, plan, stored);
  if (kind != Form::panels) return {kind};

  order_for_panels(kernel);
  const ProductForm form{kind, panel_width(kernel, lanes), !can_store_in_order(kernel, plan, stored)};
  if (form.packs) {
    const Buffer panel{Buffer::Kind::shared, plan.buffer_of(kernel.writes[0]).type,
                       round_up(form.width * kernel.turns(LoopRole::term), lanes)};
    kernel.writes.push_back({plan.add_buffer(panel), 0, std::vector<Index>(kernel.extents.size())});
  } else {
    store_as_panels(kernel, form.width, plan, stored);
  }
  return form;
}

}  // namespace weft::printer
