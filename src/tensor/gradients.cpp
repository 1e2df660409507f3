#include "tensor/gradients.h"

#include <functional>
#include <numbers>

#include "core/overloaded.h"
#include "tensor/apply.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

using enum Function;
using primitive::map;
using primitive::scalar;

Tensor times(const Tensor& a, const Tensor& b) { return map(multiply, a, b); }
Tensor times(const Tensor& a, double b) { return map(multiply, a, scalar(b, a)); }
Tensor plus(const Tensor& a, double b) { return map(add, a, scalar(b, a)); }
Tensor over(const Tensor& a, const Tensor& b) { return map(divide, a, b); }
Tensor only_where(const Tensor& condition, const Tensor& x) { return map(select, condition, x, scalar(0, x)); }

/// Factored, so that it keeps its digits near ±1.
Tensor one_less_square(const Tensor& x) { return times(map(subtract, scalar(1, x), x), plus(x, 1)); }
Tensor is_zero(const Tensor& x) { return map(equal, x, scalar(0, x)); }

Needs needs_of(Function function) {
  switch (function) {
    case negate:
    case add:
    case subtract:
    case sign:
    case floor:
    case ceil:
    case round: return {};
    case relu:
    case sqrt:
    case exp:
    case expm1:
    case tanh:
    case tan:
    case asinh:
    case acosh:
    case sigmoid: return {.result = true};
    case divide:
    case remainder:
    case power:
    case divide_by_root: return {.operands = true, .result = true};
    default: return {.operands = true};
  }
}

/// In the result's shape.
Tensor map_gradient(Function function, const History& history, std::size_t place, const Tensor& upstream) {
  const auto x = [&](std::size_t number = 0) -> const Tensor& { return history.operands[number].value.get(); };
  const auto result = [&]() -> const Tensor& { return history.result.get(); };
  const bool first = place == 0;
  switch (function) {
    case negate: return map(negate, upstream);
    case abs: return times(upstream, map(sign, x()));
    case add: return upstream;
    case subtract: return first ? upstream : map(negate, upstream);
    case multiply: return times(upstream, x(1 - place));
    case divide: return first ? over(upstream, x(1)) : map(negate, times(over(upstream, x(1)), result()));
    case remainder: return first ? upstream : times(upstream, over(map(subtract, result(), x()), x(1)));
    case minimum:
    case maximum: {
      const Tensor loses = function == maximum ? map(less, x(place), x(1 - place)) : map(less, x(1 - place), x(place));
      const Tensor shared = map(select, map(equal, x(0), x(1)), times(upstream, 0.5), upstream);
      return map(select, loses, scalar(0, upstream), shared);
    }
    case select:
      if (first) return {};
      return place == 1 ? only_where(x(), upstream) : map(select, x(), scalar(0, upstream), upstream);
    case multiply_add: return place == 2 ? upstream : times(upstream, x(1 - place));
    case relu: return map(relu_gradient, upstream, result());
    case relu_gradient: return first ? map(relu_gradient, upstream, x(1)) : Tensor();
    case squared_difference: return times(map(subtract, x(place), x(1 - place)), times(upstream, 2));
    case sqrt: return over(upstream, times(result(), 2));
    case exp: return times(upstream, result());
    case expm1: return times(upstream, plus(result(), 1));
    case log: return over(upstream, x());
    case log1p: return over(upstream, plus(x(), 1));
    case sin: return times(upstream, map(cos, x()));
    case cos: return times(upstream, map(negate, map(sin, x())));
    case tanh: return map(tanh_gradient, upstream, result());
    case erf: return times(upstream, times(map(exp, map(negate, times(x(), x()))), 2 * std::numbers::inv_sqrtpi));
    case tan: return times(upstream, plus(times(result(), result()), 1));
    case asin: return over(upstream, map(sqrt, one_less_square(x())));
    case acos: return map(negate, over(upstream, map(sqrt, one_less_square(x()))));
    case atan: return over(upstream, plus(times(x(), x()), 1));
    case atan2: {
      const Tensor squares = map(multiply_add, x(), x(), times(x(1), x(1)));
      return only_where(squares, times(upstream, over(first ? x(1) : map(negate, x()), squares)));
    }
    case sinh: return times(upstream, map(cosh, x()));
    case cosh: return times(upstream, map(sinh, x()));
    case asinh: return over(upstream, map(cosh, result()));
    case acosh: return over(upstream, map(sinh, result()));
    case atanh: return over(upstream, one_less_square(x()));
    case power:
      // The limits at a zero exponent or base are 0, where the formulas give NaN.
      if (first) return only_where(x(1), times(upstream, times(x(1), map(power, x(), plus(x(1), -1)))));
      return only_where(x(), times(upstream, times(result(), map(log, x()))));
    case sigmoid: return map(sigmoid_gradient, upstream, result());
    case sigmoid_gradient:
      return first ? map(sigmoid_gradient, upstream, x(1)) : times(times(upstream, x()), plus(times(x(1), -2), 1));
    case tanh_gradient:
      return first ? map(tanh_gradient, upstream, x(1)) : times(times(upstream, x()), times(x(1), -2));
    case gelu: return map(gelu_gradient, upstream, x());
    case gelu_gradient: {
      if (first) return map(gelu_gradient, upstream, x(1));
      const Tensor square = times(x(1), x(1));
      const Tensor bell = times(map(exp, times(square, -0.5)), -std::numbers::inv_sqrtpi / std::numbers::sqrt2);
      return times(times(upstream, x()), times(bell, plus(square, -2)));
    }
    case moving_average:
    case moving_square_average: {
      if (first) return map(subtract, upstream, times(upstream, x(2)));
      const bool squares = function == moving_square_average;
      if (place == 1) return times(upstream, squares ? times(times(x(1), x(2)), 2) : x(2));
      return times(upstream, map(subtract, squares ? times(x(1), x(1)) : x(1), x()));
    }
    case divide_by_root: {
      Tensor scaled = map(divide_by_root, upstream, x(1), x(2));
      if (first) return scaled;
      const Tensor of_divisor = map(negate, times(scaled, result()));
      return place == 2 ? of_divisor : over(of_divisor, times(map(sqrt, x(1)), 2));
    }
    case equal:
    case not_equal:
    case less:
    case less_equal:
    case is_finite:
    case bit_and:
    case bit_or:
    case bit_xor:
    case bit_count:
    case shift_left:
    case shift_right:
    case ordinal:
    case sign:
    case floor:
    case ceil:
    case round: break;
  }
  return {};
}

/// The gradient of a product or an extreme. `group_total` reduces an array like `x` as `x` was, and gives each element
/// its own group's total. The result and its gradient have been handed out in the same way.
Tensor fold_gradient(Reduction reduction, const Tensor& x, const Tensor& result, const Tensor& upstream,
                     const std::function<Tensor(Reduction, const Tensor&)>& group_total) {
  if (reduction != Reduction::product) {
    const Tensor chosen = map(equal, x, result).to(x.dtype());
    return times(chosen, over(upstream, group_total(Reduction::sum, chosen)));
  }
  // The product of the others, without dividing by zero.
  const Tensor zeros = is_zero(x).to(x.dtype());
  const Tensor factors = map(add, x, zeros);
  const Tensor others = over(group_total(Reduction::product, factors), factors);
  return only_where(map(equal, group_total(Reduction::sum, zeros), zeros), times(upstream, others));
}

Tensor running_product_gradient(const ir::Scan& scan, const Tensor& x, const Tensor& result, const Tensor& upstream) {
  const auto onwards = [&](Reduction reduction, const Tensor& values) {
    return primitive::scan(reduction, values, scan.axis, scan.reverse);
  };
  const auto pulled_back = [&](const Tensor& products) {
    return primitive::scan(Reduction::sum, times(upstream, products), scan.axis, !scan.reverse);
  };
  // Of a line's zeros only the first has a gradient, which comes from the products that leave it out.
  const Tensor zeros = is_zero(x).to(x.dtype());
  const Tensor first_zero = only_where(map(equal, onwards(Reduction::sum, zeros), scalar(1, x)), zeros);
  const Tensor at_zeros = only_where(first_zero, pulled_back(onwards(Reduction::product, map(add, x, first_zero))));
  return map(select, zeros, at_zeros, over(pulled_back(result), x));
}

/// A primitive that is the transpose of another, with a result of the operand's shape.
Tensor transposed(const ir::Primitive& primitive, std::initializer_list<Tensor> operands,
                  const History::Operand& operand) {
  return apply(primitive, operands, operand.shape, operands.begin()->dtype());
}

}  // namespace

Needs needs_of_gradient(const ir::Primitive& primitive) {
  return std::visit(
      Overloaded{
          [](const ir::Map& map) { return needs_of(map.function); },
          [](const ir::Reduce& reduce) {
            const bool chooses = reduce.reduction != Reduction::sum;
            return Needs{chooses, chooses};
          },
          [](const ir::Scan& scan) {
            const bool multiplies = scan.reduction != Reduction::sum;
            return Needs{multiplies, multiplies};
          },
          [](const ir::Scatter& scatter) { return Needs{true, scatter.reduction != Reduction::sum}; },
          [](const ir::Pool& pool) { return Needs{pool.reduction != Reduction::sum}; },
          [&](const auto& /*other*/) { return Needs{ir::is_product(primitive) || ir::is<ir::Gather>(primitive)}; }},
      primitive);
}

Tensor operand_gradient(const History& history, std::size_t place, const Tensor& upstream) {
  const History::Operand& operand = history.operands[place];
  const Shape& shape = operand.shape;
  const auto value = [&](std::size_t number) -> const Tensor& { return history.operands[number].value.get(); };
  return std::visit(
      Overloaded{
          [&](const ir::Map& applied) {
            const Tensor gradient = map_gradient(applied.function, history, place, upstream);
            return gradient.defined() ? primitive::sum_to(gradient, shape) : gradient;
          },
          [&](const ir::Cast&) { return upstream.to(operand.type); },
          [&](const ir::Reduce& reduce) {
            if (reduce.reduction == Reduction::sum) return upstream.broadcast_to(shape);
            return fold_gradient(
                reduce.reduction, value(0), history.result.get(), upstream,
                [&](Reduction reduction, const Tensor& x) { return primitive::reduce(reduction, x, reduce.axes); });
          },
          [&](const ir::Scan& scan) {
            if (scan.reduction == Reduction::sum)
              return primitive::scan(Reduction::sum, upstream, scan.axis, !scan.reverse);
            return running_product_gradient(scan, value(0), history.result.get(), upstream);
          },
          [&](const ir::Contract& contract) {
            const auto& [a, b, result, is_whole] = contract;
            return transposed(place == 0 ? ir::Contract{result, b, a} : ir::Contract{result, a, b},
                              {upstream, value(1 - place)}, operand);
          },
          [&](ir::Convolve convolve) {
            if (convolve.finds == ir::Convolve::Finds::x) {
              convolve.finds = place == 0 ? ir::Convolve::Finds::filters : ir::Convolve::Finds::y;
              return transposed(convolve, {upstream, value(1 - place)}, operand);
            }
            convolve.finds = place == 0 ? ir::Convolve::Finds::x : ir::Convolve::Finds::filters;
            return transposed(convolve, {value(1 - place), upstream}, operand);
          },
          [&](const ir::Pool& pool) {
            if (pool.reduction == Reduction::sum) return transposed(ir::Unpool{pool.window}, {upstream}, operand);
            const Tensor choice = apply(ir::PoolChoice{pool.window}, {value(0)}, upstream.shape(), operand.type);
            return transposed(ir::Unpool{pool.window}, {upstream, choice}, operand);
          },
          [&](const ir::Reshape&) { return upstream.reshape(shape); },
          [&](const ir::Permute& permute) {
            Shape inverse = permute.order;
            for (int axis = 0; axis < inverse.rank(); ++axis) inverse[static_cast<int>(permute.order[axis])] = axis;
            return upstream.permute(inverse);
          },
          [&](const ir::Slice& slice) {
            ir::Pad pad{Shape::filled(shape.rank(), 0), Shape::filled(shape.rank(), 1), 0};
            pad.before[slice.axis] = slice.start;
            pad.step[slice.axis] = slice.step;
            return transposed(pad, {upstream}, operand);
          },
          [&](const ir::Broadcast&) { return primitive::sum_to(upstream, shape); },
          [&](const ir::Pad& pad) {
            Tensor inside = upstream;
            for (int axis = 0; axis < shape.rank(); ++axis)
              inside = inside.slice(axis, pad.before[axis], pad.before[axis] + shape[axis]);
            return inside;
          },
          [&](const ir::Concatenate& concatenate) {
            Index start = 0;
            for (std::size_t before = 0; before < place; ++before)
              start += history.operands[before].shape[concatenate.axis];
            return upstream.slice(concatenate.axis, start, start + shape[concatenate.axis]);
          },
          [&](const ir::Gather& gather) {
            const Tensor slices = upstream.to(promote(operand.type, DType::float32));
            return transposed(ir::Scatter{gather.axis}, {slices, value(1)}, operand).to(operand.type);
          },
          [&](const ir::Scatter& scatter) {
            const auto taken = [&](const Tensor& x) { return primitive::gather(x, value(1), scatter.axis); };
            if (scatter.overwrites) {
              const DeviceScope scope(upstream.device());
              const Tensor numbers = Tensor::arange(shape[0]);
              const Tensor stays =
                  primitive::map(Function::equal, numbers, taken(primitive::put(numbers, value(1), upstream.size(0))));
              return primitive::map(Function::select, stays, taken(upstream), primitive::scalar(0, upstream));
            }
            if (scatter.reduction == Reduction::sum) return taken(upstream);
            const auto group_total = [&](Reduction reduction, const Tensor& x) {
              return taken(primitive::scatter(reduction, x, value(1), scatter.axis, upstream.size(scatter.axis)));
            };
            return fold_gradient(scatter.reduction, value(0), taken(history.result.get()), taken(upstream),
                                 group_total);
          },
          // The rest do not take floats to floats, or appear only in gradients, which keep no history.
          [](const auto& /*other*/) { return Tensor(); }},
      history.primitive);
}

}  // namespace weft
