#include "weft/ops/sampling.h"

#include <bit>
#include <cmath>

#include "core/fail.h"
#include "ops/operands.h"
#include "ops/positions.h"
#include "ops/settings.h"
#include "tensor/primitives.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/math.h"
#include "weft/ops/reduction.h"
#include "weft/random.h"

namespace weft {
namespace {

using Draw = std::function<Tensor(const Call&)>;
using Distribution = Tensor (*)(double, double, const Shape&, DType);

Tensor uniform_beside(const Tensor& x, const Shape& shape) {
  const DeviceScope scope(x.device());
  return primitive::random(shape, working_type(x.dtype()));
}

/// For each of `targets` [rows, count], how many of its row's rising `totals` are no greater, by bisection.
/// The last total is greater than every target.
Tensor count_reached(const Tensor& totals, const Tensor& targets) {
  const Index size = totals.size(1);
  const Tensor flat = totals.reshape({totals.elements()});
  const Tensor starts = positions_from(totals, 0, totals.size(0), size).unsqueeze(1);
  Tensor low = starts.broadcast_to(targets.shape());
  for (Index candidates = size; candidates > 1; candidates -= candidates / 2) {
    const Index half = candidates / 2;
    low = where(primitive::gather(flat, low + (half - 1), 0) <= targets, low + half, low);
  }
  return low - starts;
}

/// ONNX's seeds are floats. A whole one means what it does to `seed`.
std::uint64_t seed_of(double number) {
  const bool is_whole = number >= 0 && number < 0x1p64 && number == std::floor(number);
  return is_whole ? static_cast<std::uint64_t>(number) : std::bit_cast<std::uint64_t>(number);
}

/// All of `attributes` are ONNX's, and a seed joins them.
Operator drawing_entry(std::string_view name, std::string_view help, std::vector<Port> inputs,
                       std::vector<Attribute> attributes, const Draw& draw) {
  attributes.push_back(optional(
      number_attribute("seed", "If given, every run draws the same, and the thread's generator is left alone", 0)));
  OnnxForm form;
  for (const Attribute& attribute : attributes) form.attributes.push_back(attribute.name);
  return {.name = name,
          .category = Category::source,
          .help = help,
          .inputs = std::move(inputs),
          .attributes = std::move(attributes),
          .onnx = form,
          .apply = [draw](const Call& call) {
            if (!has(call, "seed")) return Tensors{draw(call)};
            return Tensors{with_seed(seed_of(number_of(call, "seed")), [&] { return draw(call); })};
          }};
}

Attribute dtype_attribute(DType default_value) {
  return with_aliases(type_attribute("dtype", "The result's type", default_value), {"type"});
}

Attribute dtype_like_input() {
  Attribute dtype = optional(dtype_attribute(DType::float32));
  dtype.help = "The result's type; by default the input's";
  return dtype;
}

Operator shaped_entry(std::string_view name, std::string_view help, Distribution distribution, const Attribute& first,
                      const Attribute& second) {
  return drawing_entry(name, help, {}, {shape_attribute(), first, second, dtype_attribute(DType::float32)},
                       [=](const Call& call) {
                         return distribution(number_of(call, first.name), number_of(call, second.name),
                                             list_of(call, "shape"), type_of(call, "dtype"));
                       });
}

Operator like_entry(std::string_view name, std::string_view help, Distribution distribution, const Attribute& first,
                    const Attribute& second) {
  return drawing_entry(name, help, {{"x"}}, {first, second, dtype_like_input()}, [=](const Call& call) {
    const Tensor& x = call.inputs[0];
    const DeviceScope scope(x.device());
    return distribution(number_of(call, first.name), number_of(call, second.name), x.shape(),
                        type_or(call, "dtype", x.dtype()));
  });
}

Tensor draw_bernoulli(const Call& call) {
  return bernoulli(call.inputs[0]).to(type_or(call, "dtype", call.inputs[0].dtype()));
}

Tensor draw_multinomial(const Call& call) {
  const DType type = type_of(call, "dtype");
  if (type != DType::int32 && type != DType::int64) fail("Multinomial: dtype must be int32 or int64, not {}", type);
  return multinomial(call.inputs[0], integer_of(call, "sample_size")).to(type);
}

}  // namespace

Tensor bernoulli(const Tensor& probabilities) {
  if (!is_floating(probabilities.dtype())) {
    fail("bernoulli: the probabilities must be floating-point, not {}", probabilities.dtype());
  }
  return uniform_beside(probabilities, probabilities.shape()) < probabilities;
}

Tensor multinomial(const Tensor& logits, Index count) {
  if (logits.rank() != 2 || logits.size(1) == 0) {
    fail("multinomial: needs logits of [batch, classes] with at least one class, not {}", logits.shape());
  }
  if (count < 0) fail("multinomial: the number of samples must be at least 0, not {}", count);
  const NoGradients scope;
  const Tensor wide = logits.to(working_type(logits.dtype()));
  const Tensor totals = primitive::scan(Reduction::sum, exp(wide - max(wide, 1, {.keep_dims = true})), 1);
  const Tensor whole = totals.slice(1, -1, totals.size(1));
  primitive::require(is_finite(whole), "multinomial: each row needs a finite logit, and none that is NaN or +infinity");
  return count_reached(totals, uniform_beside(wide, {logits.size(0), count}) * whole);
}

Tensor with_seed(std::uint64_t value, const std::function<Tensor()>& draw) {
  const Tensor before = random_state().clone();
  seed(value);
  try {
    Tensor drawn = draw();
    random_state().assign(before);
    return drawn;
  } catch (...) {
    random_state().assign(before);
    throw;
  }
}

std::vector<Operator> sampling_entries() {
  const Attribute low = number_attribute("low", "The lower bound", 0);
  const Attribute high = number_attribute("high", "The upper bound", 1);
  const Attribute mean = number_attribute("mean", "The mean", 0);
  const Attribute scale = number_attribute("scale", "The standard deviation", 1);
  return {
      shaped_entry("RandomUniform", "Uniform random numbers", Tensor::random_uniform, low, high),
      shaped_entry("RandomNormal", "Normal random numbers", Tensor::random_normal, mean, scale),
      like_entry("RandomUniformLike", "Uniform random numbers in the input's shape", Tensor::random_uniform, low, high),
      like_entry("RandomNormalLike", "Normal random numbers in the input's shape", Tensor::random_normal, mean, scale),
      drawing_entry("Bernoulli", "1 with each element's probability, and otherwise 0", {{"probabilities"}},
                    {dtype_like_input()}, draw_bernoulli),
      drawing_entry("Multinomial",
                    "Classes drawn with replacement for each row of logarithms of unscaled probabilities", {{"logits"}},
                    {integer_attribute("sample_size", "The draws for each row", 1, 0), dtype_attribute(DType::int32)},
                    draw_multinomial),
  };
}

}  // namespace weft
