#include <algorithm>

#include "core/fail.h"
#include "exchange/script.h"
#include "ops/operands.h"
#include "ops/window.h"

// The primitives in ONNX's operators.
namespace weft {
namespace {

Shape swapped(Shape entries, int first, int second) {
  std::swap(entries[first], entries[second]);
  return entries;
}

Term transposed(const Term& x, int first, int second) {
  return x.permute(swapped(axes_in_order(x.shape.rank()), first, second));
}

bool has(const Shape& labels, Index label) { return std::ranges::count(labels, label) > 0; }

/// Whether MatMul, on operands with these labels, gives the contraction's result.
bool is_matrix_product(const Shape& a, const Shape& b, const Shape& result) {
  const int rank = result.rank();
  if (rank != std::max(a.rank(), b.rank()) || a.back() != b[b.rank() - 2] || has(result, a.back())) return false;
  if (a[a.rank() - 2] != result[rank - 2] || has(b, result[rank - 2])) return false;
  if (b.back() != result.back() || has(a, result.back())) return false;
  const auto lines_up = [&](const Shape& own, const Shape& other) {
    for (int axis = 0; axis < own.rank() - 2; ++axis) {
      const bool is_alone = !has(other, own[axis]) && !has(result, own[axis]);
      if (!is_alone && own[axis] != result[axis + rank - own.rank()]) return false;
    }
    return true;
  };
  return lines_up(a, b) && lines_up(b, a);
}

Attributes window_attributes(const ir::Window& window) {
  return {{"kernel", list_value(window.size)},
          {"stride", list_value(window.stride)},
          {"dilation", list_value(window.dilation)}};
}

Term pad_to(const Term& x, const Shape& before, const Shape& shape, double value) {
  if (x.shape == shape) return x;
  std::vector<Index> pads(before.begin(), before.end());
  for (int axis = 0; axis < shape.rank(); ++axis) pads.push_back(shape[axis] - before[axis] - x.shape[axis]);
  return call("Pad", {x}, {{"pads", pads}, {"constant_value", std::vector{value}}});
}

/// [windows, cells]: the row-major number, in a plane of `sizes`, of each cell of each of `counts` windows.
Term cells_of(Script& script, const ir::Window& window, const Shape& sizes, const Shape& counts) {
  const int axes = sizes.rank();
  Term cells;
  for (int axis = 0; axis < 2 * axes; ++axis) {
    const int along = axis % axes;
    const Index count = axis < axes ? counts[along] : window.size[along];
    const Index step = (axis < axes ? window.stride : window.dilation)[along] * sizes.from(along + 1).elements();
    const Term offsets = script.positions(count, step).reshape(along_axis(2 * axes, axis, count));
    cells = axis == 0 ? offsets : call("Add", {cells, offsets});
  }
  return cells.reshape({counts.elements(), window.size.elements()});
}

/// [batch, channels, windows, cells]
Term windows_in(const Term& x, const ir::Window& window, const Shape& counts) {
  const Shape plane = x.shape.from(2);
  return call("Gather",
              {x.reshape({x.shape[0], x.shape[1], plane.elements()}), cells_of(*x.script, window, plane, counts)},
              {{"axis", Index{2}}});
}

/// As a product of matrices, which runtimes have in float64. The batch lies along the rows, since ONNX Runtime does
/// not broadcast over an empty one. Channels come last, so that the large unfolded matrix needs no transposing.
Term unfolded_convolution(const Term& x, const Term& filters, const ir::Convolve& convolve, const Shape& shape) {
  const Index batch = shape[0];
  const Index groups = convolve.groups;
  const Index channels = filters.shape[1];
  const Index outputs = shape[1] / groups;
  const Index cells = convolve.window.size.elements();
  const Index windows = shape.from(2).elements();
  const Shape plane = x.shape.from(2);
  const Term pixels = x.reshape({batch, groups, channels, plane.elements()}).permute({1, 0, 3, 2});
  const Term rows =
      call("Gather", {pixels, cells_of(*x.script, convolve.window, plane, shape.from(2))}, {{"axis", Index{2}}});
  const Term weights = filters.reshape({groups, outputs, channels, cells}).permute({0, 3, 2, 1});
  const Term sums = call("MatMul", {rows.reshape({groups, batch * windows, cells * channels}),
                                    weights.reshape({groups, cells * channels, outputs})});
  return sums.reshape({groups, batch, windows, outputs}).permute({1, 0, 3, 2}).reshape(shape);
}

Term scatter(const Term& slices, const Term& indices, const ir::Scatter& how, const Shape& shape) {
  constexpr std::array<const char*, 4> words{"add", "max", "min", "mul"};
  Index outer = 1;
  for (int axis = 0; axis < how.axis; ++axis) outer *= shape[axis];
  const Index count = indices.shape.elements();
  const Index inner = shape.from(how.axis + 1).elements();
  const Term empty = slices.script->number(identity_of(how.reduction), slices.type);
  const Term folded =
      call("ScatterElements",
           {empty.expand({outer, shape[how.axis], inner}), indices.reshape({1, count, 1}).expand({outer, count, inner}),
            slices.reshape({outer, count, inner})},
           {{"axis", Index{1}}, {"reduction", words.at(static_cast<std::size_t>(how.reduction))}});
  return folded.reshape(shape);
}

/// ONNX and PyTorch leave open which of several elements stays. So they are numbered from 1, after a zero for the
/// places that get none, and each place takes the highest number.
Term overwrite(const Term& values, const Term& indices, const Shape& shape) {
  Script& script = *values.script;
  const Term numbers = call("Add", {script.positions(values.shape[0]), script.number(1, DType::int64)});
  const Term latest = call("ScatterElements", {script.number(0, DType::int64).expand(shape), indices, numbers},
                           {{"axis", Index{0}}, {"reduction", "max"}});
  return call("Gather",
              {call("Concat", {script.number(0, values.type).expand({1}), values}, {{"axis", Index{0}}}), latest});
}

struct Spelling {
  Script& script;
  std::span<const Term> x;
  const Shape& shape;
  DType type;

  Term operator()(const ir::Constant& constant) const { return script.number(constant.value, type).expand(shape); }
  Term operator()(const ir::Iota&) const { return script.positions(shape.elements()).to(type).reshape(shape); }
  Term operator()(const ir::Random&) const { return call("RandomUniformLike", {script.number(0, type).expand(shape)}); }
  Term operator()(const ir::Map& map) const { return spell_map(map.function, x, type); }
  Term operator()(const ir::Cast&) const { return x[0].type == DType::boolean ? x[0] : x[0].to(type); }
  Term operator()(const ir::BitCast&) const { return call("BitCast", {x[0]}, {{"to", std::string(name_of(type))}}); }
  Term operator()(const ir::Reshape&) const { return x[0].reshape(shape); }
  Term operator()(const ir::Permute& permute) const { return x[0].permute(permute.order); }
  Term operator()(const ir::Broadcast&) const { return x[0].expand(shape); }

  Term operator()(const ir::Slice& slice) const {
    return x[0].slice(slice.axis, slice.start, shape[slice.axis], slice.step);
  }

  Term operator()(const ir::Concatenate& join) const {
    return call("Concat", {x.begin(), x.end()}, {{"axis", Index{join.axis}}});
  }

  Term operator()(const ir::Gather& gather) const {
    return call("Gather", {x[0], x[1]}, {{"axis", Index{gather.axis}}});
  }

  Term operator()(const ir::Scatter& how) const {
    return how.overwrites ? overwrite(x[0], x[1], shape) : scatter(x[0], x[1], how, shape);
  }

  Term operator()(const ir::Pad& pad) const {
    Term spread = x[0];
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const Index count = spread.shape[axis];
      if (pad.step[axis] == 1 || count < 2) continue;
      Shape single = spread.shape;
      single.insert(axis + 1, 1);
      Shape spaced = single;
      spaced[axis + 1] = pad.step[axis];
      Shape merged = spread.shape;
      merged[axis] *= pad.step[axis];
      spread = pad_to(spread.reshape(single), Shape::filled(single.rank(), 0), spaced, pad.value)
                   .reshape(merged)
                   .slice(axis, 0, (count - 1) * pad.step[axis] + 1);
    }
    return pad_to(spread, pad.before, shape, pad.value);
  }

  Term operator()(const ir::Reduce& reduce) const {
    constexpr std::array<std::string_view, 4> names{"ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd"};
    std::vector<Index> axes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (contains(reduce.axes, axis)) axes.push_back(axis);
    }
    if (axes.empty()) return x[0];
    return call(names.at(static_cast<std::size_t>(reduce.reduction)), {x[0]}, {{"axes", axes}}).to(type);
  }

  Term operator()(const ir::Scan& scan) const {
    return call(scan.reduction == Reduction::sum ? "CumSum" : "CumProd", {x[0]},
                {{"axis", Index{scan.axis}}, {"reverse", scan.reverse}});
  }

  Term operator()(const ir::SortOrder& order) const {
    const Attributes all{{"k", shape[order.axis]}, {"axis", Index{order.axis}}, {"largest", order.descending}};
    return script.result(script.call("TopK", {x[0]}, all, 2).line, 1);
  }

  Term operator()(const ir::Contract& contract) const {
    const int first = contract.a.rank() - 2;
    const int second = contract.b.rank() - 2;
    for (int swaps = 0; swaps < 4 && first >= 0 && second >= 0; ++swaps) {
      const int first_twin = first + swaps / 2;
      const int second_twin = second + swaps % 2;
      if (is_matrix_product(swapped(contract.a, first, first_twin), swapped(contract.b, second, second_twin),
                            contract.result)) {
        return call("MatMul", {transposed(x[0], first, first_twin), transposed(x[1], second, second_twin)});
      }
    }
    std::vector<Index> seen;
    const auto letters = [&](const Shape& labels, bool is_result) {
      std::string text;
      for (const Index label : labels) {
        const auto place = std::ranges::find(seen, label) - seen.begin();
        if (place == std::ssize(seen) && is_result) continue;
        if (place == std::ssize(seen)) seen.push_back(label);
        text += static_cast<char>('a' + place);
      }
      return text;
    };
    std::string equation = letters(contract.a, false) + ',';
    equation += letters(contract.b, false) + "->";
    equation += letters(contract.result, true);
    return call("Einsum", {x[0], x[1]}, {{"equation", equation}}).reshape(shape);
  }

  Term operator()(const ir::Convolve& convolve) const {
    if (type == DType::float64 && convolve.finds == ir::Convolve::Finds::y)
      return unfolded_convolution(x[0], x[1], convolve, shape);
    Attributes attributes = window_attributes(convolve.window);
    attributes["groups"] = convolve.groups;
    if (convolve.finds == ir::Convolve::Finds::y) return call("Conv", {x[0], x[1]}, attributes);
    if (convolve.finds == ir::Convolve::Finds::x) {
      return pad_to(call("ConvTranspose", {x[1], x[0]}, attributes), Shape::filled(shape.rank(), 0), shape, 0);
    }
    // The filters are x convolved with y, when batch and channels trade places, as do stride and dilation.
    attributes.erase("kernel");
    std::swap(attributes["stride"], attributes["dilation"]);
    const Index batch = x[0].shape[0];
    const Shape plane = x[0].shape.from(2);
    const Term images = transposed(x[0].reshape({batch, convolve.groups, shape[1], plane.elements()}), 0, 2)
                            .reshape(with_leading(shape[1], convolve.groups * batch, plane));
    Term filters = transposed(call("Conv", {images, transposed(x[1], 0, 1)}, attributes), 0, 1);
    for (int axis = 2; axis < shape.rank(); ++axis) filters = filters.slice(axis, 0, shape[axis]);
    return filters;
  }

  Term operator()(const ir::Pool& pool) const {
    if (pool.reduction == Reduction::maximum) return call("MaxPool", {x[0]}, window_attributes(pool.window));
    if (type == DType::float64) {
      return call("ReduceSum", {windows_in(x[0], pool.window, shape.from(2))}, {{"axes", std::vector<Index>{3}}})
          .reshape(shape);
    }
    return call("Mul", {call("AveragePool", {x[0]}, window_attributes(pool.window)),
                        script.number(static_cast<double>(pool.window.size.elements()), type)});
  }

  Term operator()(const ir::PoolChoice& choice) const {
    const Term windows = windows_in(x[0], choice.window, shape.from(2));
    return call("ArgMax", {windows}, {{"axis", Index{3}}}).reshape(shape).to(type);
  }

  Term operator()(const ir::Unpool& unpool) const {
    const Term cells = cells_of(script, unpool.window, shape.from(2), x[0].shape.from(2));
    const Shape column{shape[0], shape[1], cells.shape[0], 1};
    Term shares = x[0].reshape(column);
    if (x.size() > 1) {
      const Term is_chosen = call("Equal", {x[1].reshape(column).to(DType::int64), script.positions(cells.shape[1])});
      shares = call("Where", {is_chosen, shares, script.number(0, type)});
    }
    return scatter(shares.expand(with_leading(shape[0], shape[1], cells.shape)), cells, {.axis = 2},
                   {shape[0], shape[1], shape.from(2).elements()})
        .reshape(shape);
  }

  /// Inputs and effects never come here.
  template <class Other>
  Term operator()(const Other& /*shuffle*/) const {
    fail("it shuffles, which no operator does");
  }
};

}  // namespace

Term spell_primitive(Script& script, const ir::Node& node, std::span<const Term> operands) {
  return std::visit(Spelling{script, operands, node.shape, node.type}, node.primitive);
}

}  // namespace weft
