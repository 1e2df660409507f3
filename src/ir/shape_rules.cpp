#include "ir/shape_rules.h"

#include "core/fail.h"

namespace weft::ir {

int axis_labelled(const Shape& labels, Index label) {
  const auto found = std::ranges::find(labels, label);
  return found == labels.end() ? -1 : static_cast<int>(found - labels.begin());
}

Shape reduced_shape(const Reduce& reduce, const Shape& x) {
  Shape result = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!contains(reduce.axes, axis)) continue;
    if (x[axis] == 0 && (reduce.reduction == Reduction::maximum || reduce.reduction == Reduction::minimum)) {
      fail("{}: axis {} of {} is empty", name_of(folding(reduce.reduction)), axis, x);
    }
    result[axis] = 1;
  }
  return result;
}

Shape contracted_shape(std::string_view caller, const Contract& contract, const Shape& a, const Shape& b) {
  if (contract.a.rank() != a.rank() || contract.b.rank() != b.rank()) {
    fail("{}: cannot multiply {} by {}: they need {} and {} axes", caller, a, b, contract.a.rank(), contract.b.rank());
  }
  const auto check = [&](const Shape& labels, const Shape& shape, const Shape& other_labels, const Shape& other) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const int twin = axis_labelled(other_labels, labels[axis]);
      const bool kept = axis_labelled(contract.result, labels[axis]) >= 0;
      if (twin >= 0 && other[twin] != shape[axis]) {
        fail("{}: cannot multiply {} by {}: the {} sizes {} and {} must be equal", caller, a, b,
             kept ? "batch" : "inner", shape[axis], other[twin]);
      }
      if (twin < 0 && !kept && shape[axis] != 1) {
        fail("{}: cannot multiply {} by {}: axis {} of {} must have size 1", caller, a, b, axis, shape);
      }
    }
  };
  check(contract.a, a, contract.b, b);
  check(contract.b, b, contract.a, a);
  Shape result;
  for (const Index label : contract.result) {
    const int in_a = axis_labelled(contract.a, label);
    const int in_b = axis_labelled(contract.b, label);
    Index size = in_b >= 0 ? b[in_b] : 1;
    if (in_a >= 0) size = a[in_a];
    result.push_back(size);
  }
  return result;
}

Shape pooled_shape(std::string_view caller, const Window& window, const Shape& x) {
  const int axes = window.size.rank();
  if (axes < 1 || axes > 3 || x.rank() != axes + 2) {
    fail(
        "{}: a window of {} does not suit input {}: it needs an entry for each of 1 to 3 axes after the batch and "
        "the channels",
        caller, window.size, x);
  }
  if (window.stride.rank() != axes || window.dilation.rank() != axes) {
    fail("{}: stride {} and dilation {} need {} entries each for input {}", caller, window.stride, window.dilation,
         axes, x);
  }
  Shape result = x;
  for (int axis = 0; axis < axes; ++axis) {
    constexpr Index most = Index{1} << 20;  // keeps every product with a stride far from overflow
    if (window.size[axis] < 1 || std::min(window.stride[axis], window.dilation[axis]) < 1 ||
        std::max(window.stride[axis], window.dilation[axis]) > most) {
      fail("{}: window {} must be positive, and stride {} and dilation {} from 1 to {}", caller, window.size,
           window.stride, window.dilation, most);
    }
    const Index reach = (std::min(window.size[axis], max_elements + 1) - 1) * window.dilation[axis] + 1;
    if (reach > x[axis + 2]) {
      fail("{}: a window of {} with dilation {} does not fit in input {}", caller, window.size, window.dilation, x);
    }
    result[axis + 2] = (x[axis + 2] - reach) / window.stride[axis] + 1;
  }
  return result;
}

Shape convolved_shape(std::string_view caller, const Convolve& convolve, const Shape& x, const Shape& filters) {
  if (x.rank() < 3 || x.rank() > 5 || filters.rank() != x.rank()) {
    fail("{}: input {} and filters {} need the same number of axes, from 3 to 5", caller, x, filters);
  }
  const Index groups = convolve.groups;
  if (groups < 1 || x[1] % groups != 0 || filters[0] % groups != 0 || x[1] / groups != filters[1]) {
    fail(
        "{}: filters {} in {} group(s) do not fit input {}: the groups must divide its {} channels and the {} "
        "filters, and each filter must span one group's channels",
        caller, filters, groups, x, x[1], filters[0]);
  }
  Shape result = pooled_shape(caller, convolve.window, x);
  result[1] = filters[0];
  return result;
}

Shape reshaped_shape(const Shape& x, const Shape& target) {
  Shape result = target;
  const int open = axis_labelled(target, -1);
  if (open >= 0) result[open] = 1;
  if (std::ranges::any_of(result, [](Index size) { return size < 0; })) {
    fail("reshape: cannot reshape {} to {}: only one size may be -1, and none lower", x, target);
  }
  if (open >= 0 && result.elements() > 0) result[open] = x.elements() / result.elements();
  if (result.elements() != x.elements()) {
    fail("reshape: cannot reshape {} to {}: it has {} elements", x, target, x.elements());
  }
  return result;
}

Shape padded_shape(const Shape& x, const Shape& before, const Shape& after) {
  if (before.rank() != x.rank() || after.rank() != x.rank()) {
    fail("pad: {} before and {} after need an entry for each axis of {}", before, after, x);
  }
  Shape result = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::min(before[axis], after[axis]) < 0 || std::max(before[axis], after[axis]) > max_elements) {
      fail("pad: {} before and {} after must be from 0 to 2^40 for input {}", before, after, x);
    }
    result[axis] += before[axis] + after[axis];
  }
  return result;
}

Shape concatenated_shape(std::span<const Shape> parts, int axis) {
  Shape result = parts.front();
  for (const Shape& part : parts.subspan(1)) {
    Shape expected = result;
    if (part.rank() == result.rank()) expected[axis] = part[axis];
    if (part != expected) fail("concatenate: {} and {} may differ only on axis {}", parts.front(), part, axis);
    result[axis] += part[axis];
  }
  return result;
}

Shape gathered_shape(const Shape& x, const Shape& indices, int axis) {
  Shape result = x;
  result.erase(axis);
  for (int place = 0; place < indices.rank(); ++place) result.insert(axis + place, indices[place]);
  return result;
}

Shape scattered_shape(const Shape& slices, const Shape& indices, int axis, Index size) {
  Shape result = slices;
  bool fits = axis >= 0 && axis + indices.rank() <= slices.rank();
  for (int place = 0; fits && place < indices.rank(); ++place) {
    fits = result[axis] == indices[place];
    result.erase(axis);
  }
  if (!fits)
    fail("scatter: the slices {} must have the shape of the indices {} from axis {} on", slices, indices, axis);
  if (size < (slices.elements() > 0 ? 1 : 0))
    fail("scatter: an axis of size {} has no room for slices {}", size, slices);
  result.insert(axis, size);
  return result;
}

bool broadcasts_to(const Shape& x, const Shape& target) {
  const int lead = target.rank() - x.rank();
  for (int axis = 0; lead >= 0 && axis < x.rank(); ++axis) {
    if (x[axis] != 1 && x[axis] != target[lead + axis]) return false;
  }
  return lead >= 0;
}

}  // namespace weft::ir
