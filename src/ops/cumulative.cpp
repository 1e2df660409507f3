#include "weft/ops/cumulative.h"

#include "ops/case.h"
#include "ops/entry.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

Tensor running(std::string_view caller, Reduction reduction, Tensor x, int axis, CumulativeOptions options) {
  axis = resolve_axis(caller, axis, x.shape());
  const Index size = x.size(axis);
  if (options.exclusive && size > 0) {
    Shape before = Shape::filled(x.rank(), 0);
    Shape after = before;
    (options.reverse ? after : before)[axis] = 1;
    x = primitive::pad(x.slice(axis, after[axis], size - before[axis]), before, after, identity_of(reduction));
  }
  return primitive::scan(reduction, x, axis, options.reverse);
}

Operator cumulative_entry(std::string_view name, std::vector<std::string_view> aliases,
                          Tensor (*function)(const Tensor&, int, CumulativeOptions), std::string_view help) {
  return {.name = name,
          .aliases = std::move(aliases),
          .category = Category::reduction,
          .help = help,
          .attributes = {axis_attribute("The axis to run along", 0),
                         flag_attribute("exclusive", "Whether each element is left out of its own total", false),
                         flag_attribute("reverse", "Whether to run from the end to the start", false)},
          .onnx = OnnxForm{.inputs = {"x", "axis"}, .attributes = {"exclusive", "reverse"}},
          .apply = [function](const Call& call) {
            return Tensors{function(call.inputs[0], axis_of(call),
                                    {.exclusive = flag_of(call, "exclusive"), .reverse = flag_of(call, "reverse")})};
          }};
}

}  // namespace

Tensor cumulative_sum(const Tensor& x, int axis, CumulativeOptions options) {
  return running("cumulative_sum", Reduction::sum, x, axis, options);
}

Tensor cumulative_product(const Tensor& x, int axis, CumulativeOptions options) {
  return running("cumulative_product", Reduction::product, x, axis, options);
}

std::vector<Operator> cumulative_entries() {
  return {
      cumulative_entry("CumSum", {"CumulativeSum", "Cummulative Sum", "CummulativeSum"}, cumulative_sum,
                       "The running sum along an axis"),
      cumulative_entry("CumProd", {"CumulativeProduct", "Cummulative Product", "CummulativeProduct"},
                       cumulative_product, "The running product along an axis"),
  };
}

std::vector<Case> cumulative_cases() {
  const Tensor grid = case_array({1, 2, 3, 4, 0, 6}, {2, 3});
  return {
      {"CumSum", {grid}, {case_array({1, 2, 3, 5, 2, 9}, {2, 3})}},
      {"CumSum:-1:exclusive=1", {grid}, {case_array({0, 1, 3, 0, 4, 4}, {2, 3})}},
      {"Cummulative Sum:1:reverse=1",
       {grid.to(DType::int32)},
       {case_array({6, 5, 3, 10, 6, 6}, {2, 3}).to(DType::int32)}},
      {"CumSum:exclusive=1", {case_array({}, {0})}, {case_array({}, {0})}},
      {"CumProd:1", {grid}, {case_array({1, 2, 6, 4, 0, 0}, {2, 3})}},
      {"CumProd:1:exclusive=1:reverse=1", {grid}, {case_array({6, 3, 1, 0, 6, 1}, {2, 3})}},
      {"CumProd:exclusive=1", {case_array({5}, {1})}, {case_array({1}, {1})}},
      {.word = "CumSum:2", .inputs = {grid}, .refusal = {"cumulative_sum", "[2, 3]"}},
  };
}

}  // namespace weft
