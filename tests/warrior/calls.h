#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "plain.h"
#include "warrior.h"

/// Calls of the Warrior functions as data, to be made on either library or on the plain loops.
namespace calls {

using plain::Values;
enum Tier : std::uint8_t { cpu, dml };

struct Function {
  std::string name;
  /// The arguments are handles, and then numbers.
  int (*on_tier[2])(std::int64_t context, const int* handles, const double* numbers);
  void (*on_loops)(Values* arrays, const double* numbers);
};

template <auto on_cpu, auto on_dml, auto on_loops, class... Parameters, std::size_t... place>
Function function_of(const char* name, void (* /*signature*/)(Parameters...),
                     std::index_sequence<place...> /*places*/) {
  constexpr std::size_t arrays = (std::is_reference_v<Parameters> + ...);
  static constexpr auto pick = []<std::size_t number>(auto* first, const double* numbers) -> decltype(auto) {
    if constexpr (number < arrays) {
      return first[number];
    } else {
      return numbers[number - arrays];
    }
  };
  return {name,
          {[](std::int64_t context, const int* handles, const double* numbers) {
             return on_cpu(context, pick.template operator()<place>(handles, numbers)...);
           },
           [](std::int64_t context, const int* handles, const double* numbers) {
             return on_dml(context, pick.template operator()<place>(handles, numbers)...);
           }},
          [](Values* values, const double* numbers) { on_loops(pick.template operator()<place>(values, numbers)...); }};
}

template <class... Parameters>
std::index_sequence_for<Parameters...> places_of(void (* /*signature*/)(Parameters...)) {
  return {};
}

#define WARRIOR_FUNCTION(name) \
  calls::function_of<CPU_##name, DML_##name, plain::name>(#name, plain::name, calls::places_of(plain::name))

struct Call {
  Function function;
  /// The least that each buffer may hold.
  std::vector<int> lengths;
  std::vector<double> numbers;
};

inline std::vector<Call> dense(int inputs, int units, int activation) {
  const int weights = units * (inputs + 1);
  const double n = inputs, count = units, code = activation;
  return {
      {WARRIOR_FUNCTION(FeedForward), {weights, inputs, units}, {n, code}},
      {WARRIOR_FUNCTION(CalcOutputGradient), {units, units, units}, {code, count}},
      {WARRIOR_FUNCTION(CalcHiddenGradient), {weights, units, inputs, inputs}, {count, code, n}},
      {WARRIOR_FUNCTION(UpdateWeightsMomentum), {weights, units, inputs, weights}, {n, 0.1, 0.8, count}},
      {WARRIOR_FUNCTION(UpdateWeightsAdam), {weights, units, inputs, weights, weights}, {n, 0.1, 0.9, 0.99, count}}};
}

inline std::vector<Call> conv(int inputs, int taps, int filters, int step, int positions, int activation) {
  const int weights = filters * (taps + 1), outputs = positions * filters;
  const double n = inputs, k = taps, f = filters, s = step, p = positions, code = activation;
  return {{WARRIOR_FUNCTION(FeedForwardConv), {weights, inputs, outputs}, {n, s, k, f, code, p}},
          {WARRIOR_FUNCTION(CalcHiddenGradientConv), {weights, outputs, inputs, inputs}, {p * f, s, k, f, code, n}},
          {WARRIOR_FUNCTION(UpdateWeightsConvMomentum), {weights, outputs, inputs, weights}, {n, 0.1, 0.8, k, f, s}},
          {WARRIOR_FUNCTION(UpdateWeightsConvAdam),
           {weights, outputs, inputs, weights, weights},
           {n, 0.1, 0.9, 0.99, k, f, s}}};
}

inline std::vector<Call> pool(int inputs, int window, int step, int outputs) {
  const double n = inputs, k = window, s = step, p = outputs;
  return {{WARRIOR_FUNCTION(FeedForwardProof), {inputs, outputs}, {n, k, s, p}},
          {WARRIOR_FUNCTION(CalcInputGradientProof), {inputs, outputs, outputs, inputs}, {p, k, s, n}}};
}

inline std::vector<Call> lstm(int inputs, int size) {
  const int gates = 4 * size, weights = gates * (size + inputs + 1);
  const double h = size, d = inputs, total = weights;
  return {{WARRIOR_FUNCTION(LSTMGates), {weights, size, inputs, gates}, {h, d}},
          {WARRIOR_FUNCTION(LSTMState), {gates, 2 * size, size, size, size}, {h}},
          {WARRIOR_FUNCTION(LSTMGateGradient), {size, 2 * size, gates, gates}, {h}},
          {WARRIOR_FUNCTION(LSTMWeightsGradient), {gates, size, inputs, weights}, {h, d}},
          {WARRIOR_FUNCTION(LSTMInputsGradient), {gates, weights, inputs}, {h, d}},
          {WARRIOR_FUNCTION(LSTMUpdateWeightsAdam), {weights, weights, weights, weights}, {0.1, 0.9, 0.99, total}},
          {WARRIOR_FUNCTION(LSTMUpdateWeightsMomentum), {weights, weights, weights}, {0.1, 0.8, total}}};
}

/// Random contents for a call's buffers, each `spare` elements longer than it needs and none empty.
inline std::vector<Values> contents_for(const Call& call, int spare = 0) {
  std::mt19937 random(call.lengths[0]);
  const std::string& name = call.function.name;
  std::vector<Values> arrays;
  for (const int length : call.lengths) {
    for (double& value : arrays.emplace_back(std::max(length + spare, 1))) {
      value = std::uniform_real_distribution(-1.2, 1.2)(random);
      // Ties and matches must happen.
      if (name.ends_with("Proof")) value = std::round(2 * value) - 3;
    }
  }
  if (name.ends_with("Adam")) {
    for (double& square : arrays.back()) square *= square;
  }
  return arrays;
}

}  // namespace calls
