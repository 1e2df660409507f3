#include "operators/case.h"

namespace weft {
namespace {

using enum DType;

const Cases reduction("reduction", [] {
  const Tensor x = doubles({-3, 4, 12, 5}, {2, 2});
  const Tensor none = doubles({}, {2, 0});
  const Tensor ties = doubles({7, 1, 7, 1});
  const auto rows = [](double first, double second) { return doubles({first, second}, {2, 1}); };
  const auto all = [](double value) { return doubles({value}, {1, 1}); };
  return std::vector<Case>{
      {"ReduceSum", {x}, {all(18)}},
      {"ReduceSum:noop_with_empty_axes=1", {x}, {x}},
      {"ReduceSum", {doubles({3}, {})}, {doubles({3}, {})}},
      {"ReduceSum:1", {none}, {rows(0, 0)}},
      {"ReduceSum", {of(int32, {16777216, 1})}, {of(int32, {16777217})}},
      {"ReduceSum", {of(uint8, {200, 200})}, {integers({400})}},
      {"ReduceSum:2", {x}, {}, {"ReduceSum", "[2, 2]"}},
      {"ReduceMean:0:keepdims=0", {x}, {doubles({4.5, 4.5})}},
      {"ReduceMean", {of(int32, {-2000000000, -2000000001})}, {of(int32, {-2000000000})}},
      {"ReduceMean", {of(boolean, {1, 0})}, {of(float32, {0.5})}},
      {"ReduceMax:-1", {x}, {rows(4, 12)}},
      {"ReduceMax", {of(boolean, {0, 1})}, {of(boolean, {1})}},
      {.word = "ReduceMax:1", .inputs = {none}, .outputs = {rows(-infinity, -infinity)}, .differentiable = false},
      {"ReduceMax", {of(boolean, {})}, {of(boolean, {0})}},
      {"ReduceMin", {x}, {all(-3)}},
      {"ReduceMin", {of(int8, {})}, {of(int8, {127})}},
      {"ReduceProd:1", {x}, {rows(-12, 60)}},
      {"ReduceProd", {doubles({2, 0, 3})}, {doubles({0})}},
      {"ReduceProd:1", {none}, {rows(1, 1)}},
      {"ReduceProd", {of(int32, {4097, -4097})}, {of(int32, {-16785409})}},
      {"ReduceL1:1", {x}, {rows(7, 17)}},
      {"ReduceL2:1", {x}, {rows(5, 13)}},
      {"ReduceL2", {doubles({0, 0})}, {doubles({0})}},
      {"ReduceL2", {of(float16, {300, 400})}, {of(float16, {500})}},
      {"ReduceL2", {of(int32, {2, 2})}, {of(int32, {2})}},
      {"ReduceSumSquare:1", {x}, {rows(25, 169)}},
      {"ReduceSumSquare:noop_with_empty_axes=1", {x}, {doubles({9, 16, 144, 25}, {2, 2})}},
      {"ReduceLogSum:1", {x}, {rows(0, 2.833213)}},
      {"ReduceLogSumExp:1", {doubles({1000, 1000, -1000, -1001}, {2, 2})}, {rows(1000.693147, -999.686738)}},
      {.word = "ReduceLogSumExp:1",
       .inputs = {doubles({-infinity, -infinity, infinity, 0}, {2, 2})},
       .outputs = {rows(-infinity, infinity)},
       .differentiable = false},
      {.word = "ReduceLogSumExp:1", .inputs = {none}, .outputs = {rows(-infinity, -infinity)}, .differentiable = false},
      {"Variance:1:correction=0", {x}, {rows(12.25, 12.25)}},
      {"ArgMax", {ties}, {integers({0})}},
      {"ArgMax:select_last_index=1", {ties}, {integers({2})}},
      {"ArgMin:1:keepdims=0", {x}, {integers({0, 1})}},
      {"ArgMin:select_last_index=1", {ties.to(uint8)}, {integers({3})}},
      {"ArgMin:1", {none}, {}, {"axis 1", "empty"}},
      {"Reduce:argmax:0,2", {doubles({1, 2, 8, 3, 4, 9, 8, 5}, {2, 2, 2})}, {integers({3, 0}, {1, 2, 1})}},
      {"Reduce:argmin", {x}, {integers({0}, {1, 1})}},
      {"Reduce:average", {x}, {all(4.5)}},
      {"Reduce:l1", {x}, {all(24)}},
      {"Reduce:l2", {x}, {all(13.928388)}},
      {"Reduce:log_sum", {x}, {all(2.890372)}},
      {"Reduce:log_sum_exp", {x}, {all(12.001247)}},
      {"Reduce:max", {x}, {all(12)}},
      {"Reduce:min", {x}, {all(-3)}},
      {"Reduce:multiply", {x}, {all(-720)}},
      {"Reduce:sum", {x}, {all(18)}},
      {"Reduce:sum_square", {x}, {all(194)}},
  };
});

}  // namespace
}  // namespace weft
