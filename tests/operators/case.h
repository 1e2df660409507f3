#pragma once

#include <string>
#include <vector>

#include "ops/case.h"
#include "support/expect.h"
#include "weft/ops/catalogue.h"

// Every catalogue entry has cases with independently worked values, and `cases_test.cpp` holds each to all that an
// operator promises.
namespace weft {

/// Row-major values of any type. Those past 2^53 need `Tensor::from_values`.
inline Tensor of(DType type, const std::vector<double>& values, const Shape& shape) {
  return doubles(values, shape).to(type);
}
inline Tensor of(DType type, const std::vector<double>& values) { return doubles(values).to(type); }
inline Tensor integers(const std::vector<Index>& values, const Shape& shape) {
  return Tensor::from_values(values, shape);
}

const Operator& entry_of(const Case& example);
Attributes attributes_of(const Case& example);
/// Applies the case's operator to other inputs. Random draws start from one seed.
std::vector<Tensor> results_of(const Case& example, const std::vector<Tensor>& given);

/// A static one adds a family of cases: `const Cases math("math", [] { return std::vector<Case>{…}; });`.
struct Cases {
  Cases(const char* family, std::vector<Case> (*maker)());

  static std::vector<Cases>& all();

  const char* name;
  std::vector<Case> (*make)();
};

/// Calls `check` on every case that gives results, under its name.
void for_each_case(const std::function<void(const Case&)>& check);

}  // namespace weft
