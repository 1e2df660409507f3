#pragma once

#include <string>
#include <vector>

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

struct Case {
  /// The operator and its attributes, as a word of `--layers`: "Slice:starts=1,0:ends=3,2". Defaults are a design's.
  std::string word;
  /// Gradients are checked for those that are float64, so keep them away from kinks and ties.
  std::vector<Tensor> inputs;
  /// The first few results, with their shapes and types.
  std::vector<Tensor> outputs{};
  /// If not empty, the call must instead throw an error that holds each of these.
  std::vector<std::string> refusal{};
  /// False for values at a kink, or that are not finite.
  bool differentiable = true;
  /// For a layer that owns them.
  std::vector<Tensor> weights{};
  double tolerance = 1e-6;

  const Operator& entry() const;
  Attributes attributes() const;
  /// Applies the operator to other inputs. Random draws start from one seed.
  std::vector<Tensor> operator()(const std::vector<Tensor>& given) const;
};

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
