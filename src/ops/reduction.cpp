#include "weft/ops/reduction.h"

#include <array>
#include <limits>

#include "core/fail.h"
#include "ops/entry.h"
#include "ops/operands.h"
#include "ops/population.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/math.h"

namespace weft {
namespace {

/// The axes that a reduction runs along, and whether they stay in its result.
struct Fold : Population {
  Fold(const Tensor& x, AxisSet along, bool keep_dims) : Population(x.shape(), along) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (!contains(axes, axis) || keep_dims) shape.push_back(contains(axes, axis) ? 1 : x.size(axis));
    }
  }
  Fold(std::string_view caller, const Tensor& x, const Shape& along, bool keep_dims)
      : Fold(x, chosen_axes(caller, x, along), keep_dims) {}

  Tensor operator()(Reduction reduction, const Tensor& x) const {
    const Tensor reduced = primitive::reduce(reduction, x, axes);
    return reduced.shape() == shape ? reduced : reduced.reshape(shape);
  }

  /// The result's.
  Shape shape;
};

using Formula = Tensor (*)(const Tensor& x, const Fold& fold);

Tensor total(const Tensor& x, const Fold& fold) { return fold(Reduction::sum, x); }
Tensor total_of_sizes(const Tensor& x, const Fold& fold) { return total(abs(x), fold); }
Tensor total_of_squares(const Tensor& x, const Fold& fold) { return total(square(x), fold); }
Tensor log_of_total(const Tensor& x, const Fold& fold) { return log(total(x, fold)); }
Tensor multiplied(const Tensor& x, const Fold& fold) { return fold(Reduction::product, x); }
Tensor average(const Tensor& x, const Fold& fold) { return quotient(total(x, fold), fold.count); }

Tensor length(const Tensor& x, const Fold& fold) {
  const Tensor squares = total_of_squares(x, fold);
  // The root's gradient at zero is infinite.
  const Tensor is_zero = equal(squares, 0);
  return where(is_zero, 0, sqrt(where(is_zero, 1, squares)));
}

Tensor log_of_exponentials(const Tensor& x, const Fold& fold) {
  if (fold.count == 0) return log_of_total(x, fold);
  const Tensor largest = primitive::reduce(Reduction::maximum, x.detached(), fold.axes);
  // An infinity less itself would be NaN.
  const Tensor shift = where(is_finite(largest), largest, 0);
  return log_of_total(exp(x - shift), fold) + shift.reshape(fold.shape);
}

/// Of no elements, it is the end of the type's range that every element would beat.
template <Reduction reduction>
Tensor extreme(const Tensor& x, const Fold& fold) {
  if (fold.count > 0) return fold(reduction, x);
  constexpr double infinite = std::numeric_limits<double>::infinity();
  const double lowest = x.dtype() == DType::boolean ? 0 : -infinite;
  const DeviceScope scope(x.device());
  return Tensor::from_scalar(reduction == Reduction::maximum ? lowest : infinite, fold.shape, x.dtype());
}

Tensor position_of(std::string_view caller, Reduction reduction, const Tensor& x, const Fold& fold, bool last) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (contains(fold.axes, axis) && x.size(axis) == 0) fail("{}: axis {} of {} is empty", caller, axis, x.shape());
  }
  const NoGradients no_gradients;
  // Floats have vector loops, and hold positions exactly up to 2^24.
  const DType type = fold.count <= Index{1} << 24 && x.dtype() >= DType::float32 ? x.dtype() : DType::int64;
  const Tensor positions = places_in(fold, x, type);
  // Where a line holds NaN its extreme is NaN, which equals nothing.
  const Tensor candidates = where(equal(x, primitive::reduce(reduction, x, fold.axes)), positions,
                                  where(is_nan(x), positions, last ? -1 : fold.count));
  return fold(last ? Reduction::maximum : Reduction::minimum, candidates).to(DType::int64);
}

Tensor first_largest(const Tensor& x, const Fold& fold) {
  return position_of("argmax", Reduction::maximum, x, fold, false);
}
Tensor first_smallest(const Tensor& x, const Fold& fold) {
  return position_of("argmin", Reduction::minimum, x, fold, false);
}

/// In the working type, as a result of the floating type.
template <Formula formula>
Tensor as_floats(const Tensor& x, const Fold& fold) {
  return in_working_type(x, [&](const Tensor& wide) { return formula(wide, fold); });
}

/// The integers that ONNX and DirectML reduce in their own type. Narrower ones would overflow at once.
bool keeps_its_type(const Tensor& x) { return is_integer(x.dtype()) && size_of(x.dtype()) >= 4; }

/// For a formula that is exact on integers.
template <Formula formula>
Tensor exact(const Tensor& x, const Fold& fold) {
  if (is_floating(x.dtype())) return as_floats<formula>(x, fold);
  return keeps_its_type(x) ? formula(x, fold).to(x.dtype()) : formula(x.to(DType::int64), fold);
}

/// For a formula that needs floats. Integers that keep their type truncate.
template <Formula formula>
Tensor truncated(const Tensor& x, const Fold& fold) {
  return keeps_its_type(x) ? formula(x.to(widest_type(x.device())), fold).to(x.dtype()) : as_floats<formula>(x, fold);
}

Tensor typed_average(const Tensor& x, const Fold& fold) {
  if (!keeps_its_type(x)) return as_floats<average>(x, fold);
  // Sums are int64, which has the right bits for uint64 but would divide them wrongly.
  const Tensor sums = total(x, fold).to(x.dtype() == DType::uint64 ? DType::uint64 : DType::int64);
  return quotient(sums, fold.count).to(x.dtype());
}

struct Reducer {
  /// DirectML's name for it.
  std::string_view word;
  Formula formula;
  /// ONNX's name, unless its operator takes one axis.
  std::string_view name{};
  std::string_view help{};
};

/// In DirectML's order.
constexpr std::array<Reducer, 12> reducers{{
    {"argmax", first_largest},
    {"argmin", first_smallest},
    {"average", typed_average, "ReduceMean", "The mean along axes; integers of 32 or 64 bits truncate"},
    {"l1", exact<total_of_sizes>, "ReduceL1", "The sum of |x| along axes"},
    {"l2", truncated<length>, "ReduceL2", "The root of the sum of squares along axes"},
    {"log_sum", truncated<log_of_total>, "ReduceLogSum", "The logarithm of the sum along axes"},
    {"log_sum_exp", truncated<log_of_exponentials>, "ReduceLogSumExp",
     "The logarithm of the sum of exp(x) along axes, with no overflow on the way"},
    {"max", extreme<Reduction::maximum>, "ReduceMax",
     "The largest element along axes; of none, the type's lowest value"},
    {"min", extreme<Reduction::minimum>, "ReduceMin",
     "The smallest element along axes; of none, the type's highest value"},
    {"multiply", exact<multiplied>, "ReduceProd", "The product along axes; integers under 32 bits give int64"},
    {"sum", exact<total>, "ReduceSum", "The sum along axes; integers under 32 bits give int64"},
    {"sum_square", exact<total_of_squares>, "ReduceSumSquare", "The sum of squares along axes"},
}};

Attribute keep_dims_attribute() { return flag_attribute("keepdims", "Whether reduced axes stay, with size 1", true); }

Attribute axes_attribute() {
  Attribute axes = axis_attribute("The axes to reduce; none means all", 0);
  axes.name = "axes";
  axes.type = AttributeType::integers;
  axes.default_value = std::vector<Index>{};
  return axes;
}

Operator reduce_entry(const Reducer& reducer) {
  return {.name = reducer.name,
          .category = Category::reduction,
          .help = reducer.help,
          .attributes = {axes_attribute(), keep_dims_attribute(),
                         flag_attribute("noop_with_empty_axes", "Whether no axes means none, and not all", false)},
          .onnx = OnnxForm{.inputs = {"x", "axes"}, .attributes = {"keepdims", "noop_with_empty_axes"}},
          .apply = [reducer](const Call& call) {
            const Tensor& x = call.inputs[0];
            const Shape axes = list_of(call, "axes");
            const bool along_none = axes.empty() && flag_of(call, "noop_with_empty_axes");
            const Fold fold(x, along_none ? 0 : chosen_axes(reducer.name, x, axes), flag_of(call, "keepdims"));
            return Tensors{reducer.formula(x, fold)};
          }};
}

Operator any_function_entry() {
  Attribute function = word_attribute("function", "How the elements become one", {"sum"});
  function.positional = true;
  function.words.clear();
  for (const Reducer& reducer : reducers) function.words.push_back(reducer.word);
  return {.name = "Reduce",
          .category = Category::reduction,
          .help = "One of twelve reductions; argmax and argmin give the first row-major int64 position within the axes",
          .attributes = {function, axes_attribute(), keep_dims_attribute()},
          .apply = [function](const Call& call) {
            const Tensor& x = call.inputs[0];
            const Fold fold("Reduce", x, list_of(call, "axes"), flag_of(call, "keepdims"));
            return Tensors{reducers.at(choice_of<std::size_t>(call, function)).formula(x, fold)};
          }};
}

Operator position_entry(std::string_view name, Tensor (*function)(const Tensor&, const Integers&, PositionOptions),
                        std::string_view help) {
  return {
      .name = name,
      .category = Category::reduction,
      .help = help,
      .attributes = {axis_attribute("The axis to search along", 0), keep_dims_attribute(),
                     flag_attribute("select_last_index", "Whether the last of tied elements wins", false)},
      .onnx = OnnxForm{.attributes = {"axis", "keepdims", "select_last_index"}},
      .apply = [function](const Call& call) {
        return Tensors{function(call.inputs[0], axis_of(call),
                                {.keep_dims = flag_of(call, "keepdims"), .last = flag_of(call, "select_last_index")})};
      }};
}

Tensors apply_variance(const Call& call) {
  return {variance(call.inputs[0], list_of(call, "axes"),
                   {.keep_dims = flag_of(call, "keepdims"), .correction = integer_of(call, "correction")})};
}

}  // namespace

Tensor sum(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return total(x, {"sum", x, axes, options.keep_dims});
}

Tensor product(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return multiplied(is_floating(x.dtype()) ? x : x.to(DType::int64), {"product", x, axes, options.keep_dims});
}

Tensor l1_norm(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return total_of_sizes(is_floating(x.dtype()) ? x : x.to(DType::int64), {"l1_norm", x, axes, options.keep_dims});
}

Tensor l2_norm(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return as_floats<length>(x, {"l2_norm", x, axes, options.keep_dims});
}

Tensor log_sum_exp(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return as_floats<log_of_exponentials>(x, {"log_sum_exp", x, axes, options.keep_dims});
}

Tensor mean(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return as_floats<average>(x, {"mean", x, axes, options.keep_dims});
}

Tensor variance(const Tensor& x, const Integers& axes, VarianceOptions options) {
  if (options.correction < 0) fail("variance: the correction must be at least 0, not {}", options.correction);
  const Fold fold("variance", x, axes, options.keep_dims);
  return in_working_type(x, [&](const Tensor& wide) {
    const Tensor squares = squared_difference(wide, average(wide, {x, fold.axes, true}));
    return total(squares, fold) / std::max<Index>(fold.count - options.correction, 0);
  });
}

Tensor max(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return Fold("max", x, axes, options.keep_dims)(Reduction::maximum, x);
}

Tensor min(const Tensor& x, const Integers& axes, ReduceOptions options) {
  return Fold("min", x, axes, options.keep_dims)(Reduction::minimum, x);
}

Tensor argmax(const Tensor& x, const Integers& axes, PositionOptions options) {
  return position_of("argmax", Reduction::maximum, x, {"argmax", x, axes, options.keep_dims}, options.last);
}

Tensor argmin(const Tensor& x, const Integers& axes, PositionOptions options) {
  return position_of("argmin", Reduction::minimum, x, {"argmin", x, axes, options.keep_dims}, options.last);
}

std::vector<Operator> reduction_entries() {
  std::vector<Operator> entries{
      position_entry("ArgMax", argmax, "The position of the largest element along an axis; NaN counts as largest"),
      position_entry("ArgMin", argmin, "The position of the smallest element along an axis; NaN counts as smallest"),
      {.name = "Variance",
       .category = Category::reduction,
       .help = "The variance along axes",
       .attributes = {axes_attribute(), keep_dims_attribute(),
                      integer_attribute("correction", "The divisor is the count less this",
                                        VarianceOptions{}.correction, 0)},
       .apply = apply_variance},
      any_function_entry(),
  };
  for (const Reducer& reducer : reducers) {
    if (!reducer.name.empty()) entries.push_back(reduce_entry(reducer));
  }
  return entries;
}

}  // namespace weft
