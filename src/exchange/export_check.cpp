#include "exchange/export_check.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "exchange/free_sizes.h"
#include "model/context.h"
#include "weft/autograd.h"
#include "weft/random.h"

namespace weft::exporting {
namespace {

/// Rounding tips at most one element in this many the other way at a comparison or a choice.
constexpr Index elements_per_outlier = 1000;

/// The ranges that samples are drawn from. Integers may be indices, lengths or divisors.
struct Ranges {
  double lowest_real;
  double highest_real;
  double lowest_whole;
  double highest_whole;
  /// Floats may stand for indices or categories too.
  bool are_all_whole = false;
};

std::vector<Tensor> draw_inputs(std::span<const Graph::Input> inputs, const Probe& sizes, const Ranges& ranges) {
  seed(1);
  std::vector<Tensor> tensors;
  for (const auto& [shape, type] : types_at(inputs, sizes)) {
    const Tensor drawn =
        is_floating(type) && !ranges.are_all_whole
            ? Tensor::random_uniform(ranges.lowest_real, ranges.highest_real, shape, type)
            : Tensor::random_uniform(ranges.lowest_whole, ranges.highest_whole + 1, shape).to(DType::int64);
    tensors.push_back(drawn.to(type).to_host());
  }
  return tensors;
}

std::vector<Tensor> run_seeded(const TensorFunction& function, std::span<const Tensor> inputs, std::uint64_t value) {
  const NoGradients no_history;
  seed(value);
  std::vector<Tensor> outputs = function(inputs);
  for (Tensor& output : outputs) output = output.to_host().clone();
  return outputs;
}

Sample sample_of(const TensorFunction& original, Index batch, std::vector<Tensor> inputs) {
  Sample sample{batch, std::move(inputs)};
  sample.outputs = run_seeded(original, sample.inputs, 2);
  const bool has_drawn = random_state()[{1}] != 0;
  const std::vector<Tensor> again = has_drawn ? run_seeded(original, sample.inputs, 3) : sample.outputs;
  for (std::size_t place = 0; place < again.size(); ++place) {
    sample.is_random.push_back(!std::ranges::equal(again[place].bytes(), sample.outputs[place].bytes()));
  }
  return sample;
}

std::optional<Sample> find_sample(const TensorFunction& original, std::span<const Graph::Input> inputs, Index batch,
                                  std::string& refusal) {
  const std::vector<std::string> names = free_sizes_of(inputs);

  // Positive numbers suit logarithms and roots, which would otherwise compare as NaN.
  const double lowest = batch == 1 ? 0.125 : -2;
  for (const Index others : {Index{12}, Index{64}, batch}) {
    Probe sizes;
    for (const std::string& name : names) sizes[name] = name == names.front() ? batch : others;
    for (const Ranges& ranges : {Ranges{lowest, 2, 0, 9},
                                 {lowest, 2, 1, 2},
                                 {lowest, 2, 0, 1},
                                 {lowest, 2, 1, 1},
                                 {.highest_whole = 1, .are_all_whole = true},
                                 {0.125, 0.5, 0, 0}}) {
      try {
        return sample_of(original, batch, draw_inputs(inputs, sizes, ranges));
      } catch (const Error& error) {
        if (refusal.empty()) refusal = error.what();
      }
    }
    if (names.size() < 2) break;
  }
  return std::nullopt;
}

double tolerance_of(DType type) {
  if (!is_floating(type)) return 0;
  // ONNX keeps attributes such as epsilon in float32.
  return type == DType::float16 ? 1e-2 : type == DType::float32 ? 1e-4 : 1e-6;
}

/// What is wrong with each element that differs, by its number. It throws when they are more than rounding explains.
std::map<std::size_t, std::string> misfits_of(const Tensor& found, const Tensor& expected, DType precision) {
  const std::vector<double> given = found.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  double total = 0;
  for (const double value : wanted) total += std::isfinite(value) ? std::abs(value) : 0;
  const double typical = total / static_cast<double>(std::max<std::size_t>(wanted.size(), 1));
  const double tolerance = tolerance_of(std::min(expected.dtype(), precision));
  std::map<std::size_t, std::string> misfits;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (given[at] == wanted[at] || (std::isnan(given[at]) && std::isnan(wanted[at]))) continue;
    const double bound = tolerance * (std::abs(wanted[at]) + typical + tolerance * 100);
    if (std::isfinite(wanted[at]) && std::abs(given[at] - wanted[at]) <= bound) continue;
    misfits[at] = fmt::format("element {} is {}, and not {}", at, given[at], wanted[at]);
    if (std::ssize(misfits) > expected.elements() / elements_per_outlier) fail("{}", misfits.begin()->second);
  }
  return misfits;
}

/// Far enough to leave any edge that rounding could tip, and near enough to stay where a fault shows.
/// Whole numbers cannot move a little, so they trade places.
Tensor nudged(const Tensor& input) {
  std::vector<double> values = input.to_vector<double>();
  if (std::ranges::all_of(values, [](double value) { return value == std::floor(value); })) {
    std::ranges::reverse(values);
  } else {
    for (double& value : values) value *= input.dtype() == DType::float16 ? 0.99 : 0.999;
  }
  return Tensor::from_values(values, input.shape()).to(input.dtype());
}

}  // namespace

std::vector<Sample> take_samples(const TensorFunction& original, std::span<const Graph::Input> inputs,
                                 std::string& refusal) {
  std::vector<Sample> samples;
  for (const Index batch : {1, 7, 64}) {
    if (batch == 64 && (!samples.empty() || free_sizes_of(inputs).empty())) break;
    if (std::optional<Sample> sample = find_sample(original, inputs, batch, refusal))
      samples.push_back(std::move(*sample));
  }
  return samples;
}

void require_same_outputs(const WeightedDesign& imported, const TensorFunction& original,
                          std::span<const Sample> samples, DType precision) {
  const Graph& graph = imported.design.sets.front().graphs.front();
  for (const Sample& sample : samples) {
    CheckOptions options;
    for (const Tensor& input : sample.inputs) options.shapes.emplace_back(input.shape());
    const Network network(check_graph(graph, options), imported.weights);
    network.eval();
    const TensorFunction copy = [&](std::span<const Tensor> inputs) { return network.run(inputs); };
    const std::vector<Tensor> outputs = run_seeded(copy, sample.inputs, 2);
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      in_context(fmt::format("output \"{}\" at batch {}", graph.outputs[place].name, sample.batch), [&] {
        const Tensor& found = outputs[place];
        const Tensor& expected = sample.outputs.at(place);
        if (found.dtype() != expected.dtype() || (found.shape() != expected.shape() && !sample.is_random[place])) {
          fail("it is {} {}, and not {} {}", found.dtype(), found.shape(), expected.dtype(), expected.shape());
        }
        if (sample.is_random[place]) return;
        const std::map<std::size_t, std::string> misfits = misfits_of(found, expected, precision);
        if (misfits.empty()) return;
        std::vector<Tensor> nearby;
        std::ranges::transform(sample.inputs, std::back_inserter(nearby), nudged);
        const Tensor again = run_seeded(copy, nearby, 2).at(place);
        const Tensor wanted = run_seeded(original, nearby, 2).at(place);
        if (again.shape() != wanted.shape()) fail("{}", misfits.begin()->second);
        for (const auto& [element, fault] : misfits_of(again, wanted, precision)) {
          if (misfits.contains(element)) fail("{}", fault);
        }
      });
    }
  }
}

}  // namespace weft::exporting
