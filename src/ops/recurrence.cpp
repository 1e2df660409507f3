#include <array>
#include <functional>
#include <span>

#include "core/fail.h"
#include "ops/noted_call.h"
#include "ops/operands.h"
#include "ops/sequences.h"
#include "ops/steps.h"
#include "ops/unrolling.h"
#include "tensor/fused.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/product.h"
#include "weft/ops/recurrent.h"

namespace weft {
namespace {

using Activation = RecurrentOptions::Activation;

/// One direction's settings and weights, in the working type.
struct Cell {
  const RecurrentOptions& options;
  std::span<const Activation> activations;
  Index size;
  Tensor weights;
  /// The last gate's. Undefined if there is none, or if it has joined the input's as the others have.
  Tensor bias;
  Tensor peepholes;

  /// The part of `x` along `axis` that belongs to some gates.
  Tensor gates(const Tensor& x, Index first, Index count = 1, int axis = -1) const {
    return x.slice(axis, first * size, (first + count) * size);
  }
  Tensor activate(std::size_t which, const Tensor& x) const {
    return activations[which](options.clip ? clamp(x, -*options.clip, *options.clip) : x);
  }
};

/// From the input's share of the gates [N, G·H] and a state [N, H] to the next state.
using Step = std::function<RecurrentState(const Tensor&, const RecurrentState&)>;

struct Kind {
  std::string_view name;
  Index gates;
  std::vector<Activation> activations;
  Step (*make_step)(const Cell&);
  bool has_cell = false;
  /// Whether the hidden state's bias for the last gate is needed inside each step.
  bool keeps_bias_apart = false;
};

Step rnn_step(const Cell& cell) {
  return [&cell](const Tensor& input, const RecurrentState& state) {
    return RecurrentState{cell.activate(0, input + linear(state.hidden, cell.weights))};
  };
}

Step lstm_step(const Cell& cell) {
  return [&cell](const Tensor& input, const RecurrentState& state) {
    const Tensor sums = input + linear(state.hidden, cell.weights);
    const auto gate = [&](Index number, const Tensor& seen) {
      const Tensor sum = cell.gates(sums, number);
      return cell.activate(
          0, cell.peepholes.defined() ? multiply_add(cell.gates(cell.peepholes, number), seen, sum) : sum);
    };
    const Tensor admit = gate(0, state.cell);
    const Tensor keep = cell.options.input_forget ? 1 - admit : gate(2, state.cell);
    const Tensor memory = multiply_add(keep, state.cell, admit * cell.activate(1, cell.gates(sums, 3)));
    // The CPU's chains have these functions in this order, which a single expression would leave to the compiler.
    const Tensor shown = cell.activations[2](memory);
    return RecurrentState{gate(1, memory) * shown, memory};
  };
}

Step gru_step(const Cell& cell) {
  const bool resets_last = cell.options.linear_before_reset;
  const Tensor early_weights = resets_last ? cell.weights : cell.gates(cell.weights, 0, 2, 0);
  const Tensor late_weights = cell.gates(cell.weights, 2, 1, 0);
  return [=, &cell](const Tensor& input, const RecurrentState& state) {
    const Tensor early = linear(state.hidden, early_weights);
    const auto gate = [&](Index number) {
      return cell.activate(0, cell.gates(input, number) + cell.gates(early, number));
    };
    const Tensor reset = gate(1);
    const auto biased = [&](const Tensor& x) { return cell.bias.defined() ? x + cell.bias : x; };
    const Tensor recalled =
        resets_last ? reset * biased(cell.gates(early, 2)) : linear(reset * state.hidden, late_weights);
    const Tensor candidate = cell.activate(1, cell.gates(input, 2) + recalled);
    const Tensor change = state.hidden - candidate;
    return RecurrentState{multiply_add(gate(0), change, candidate)};
  };
}

/// Runs one direction over a sequence [T, N, I], from which `project` makes the input's share of the gates.
/// `active` [T, N, 1] may be undefined.
RecurrentResult unroll(std::string_view caller, const Step& step, const Tensor& sequence,
                       const std::function<Tensor(const Tensor&)>& project, const Tensor& active, RecurrentState state,
                       bool backwards) {
  const Index count = sequence.size(0);
  if (count == 0 || state.hidden.elements() == 0) {
    return {Tensor::zeros({count, sequence.size(1), state.hidden.size(1)}, sequence.dtype()), state};
  }
  // A few steps' shares are enough for a good product, and are still in the cache when they are used.
  const Index run_length = std::max<Index>(8, 256 / sequence.size(1));
  const std::vector<Tensor> runs = runs_of(caller, sequence, 0, run_length);
  std::vector<Tensor> shares;
  std::vector<Tensor> steps(static_cast<std::size_t>(count));
  Unrolling unrolling(count);
  for (Index taken = 0; taken < count; ++taken, unrolling.end_step()) {
    const Index time = backwards ? count - 1 - taken : taken;
    if (taken == 0 || time % run_length == (backwards ? run_length - 1 : 0)) {
      shares = steps_of(caller, project(runs[static_cast<std::size_t>(time / run_length)]), 0);
    }
    RecurrentState next = step(shares[static_cast<std::size_t>(time % run_length)], state);
    if (active.defined()) {
      const Tensor moves = active.slice(0, time, time + 1).squeeze(0);
      next.hidden = where(moves, next.hidden, state.hidden);
      if (next.cell.defined()) next.cell = where(moves, next.cell, state.cell);
    }
    state = std::move(next);
    steps[static_cast<std::size_t>(time)] = state.hidden;
  }
  const Tensor outputs = join_steps(caller, steps, 0);
  if (!active.defined()) return {outputs, state};
  const Tensor has_run = active.slice(0, 0, 1).squeeze(0);
  return {where(active, outputs, 0),
          {where(has_run, state.hidden, 0), state.cell.defined() ? where(has_run, state.cell, 0) : Tensor()}};
}

/// What one direction's steps depend on, when the options are the usual ones.
enum class Given : std::uint8_t { sequence, hidden, cell, input_weights, input_bias, hidden_weights, hidden_bias };

template <class List>
auto& given_part(List& given, Given which) {
  return given[static_cast<std::size_t>(which)];
}

/// The hidden state at each step, and then any last cell.
Tensor states_of_run(const Kind& kind, bool backwards, std::span<const Tensor> given) {
  const RecurrentOptions options{.linear_before_reset = kind.keeps_bias_apart};
  const Tensor& weights = given_part(given, Given::hidden_weights);
  const Cell cell{options, kind.activations, weights.size(1), weights, given_part(given, Given::hidden_bias)};
  const auto project = [&](const Tensor& steps) {
    return linear(steps, given_part(given, Given::input_weights), given_part(given, Given::input_bias));
  };
  const auto [outputs, last] = unroll(kind.name, kind.make_step(cell), given_part(given, Given::sequence), project, {},
                                      {given_part(given, Given::hidden), given_part(given, Given::cell)}, backwards);
  return kind.has_cell ? concatenate({outputs, last.cell.unsqueeze(0)}) : outputs;
}

/// Whether a step costs more to dispatch than to compute a second time, as a fused run's gradient does.
bool repays_fusing(const RecurrentOptions& options, std::span<const Tensor> given) {
  constexpr Index most_weights = Index{1} << 15;
  constexpr Index most_multiplications = Index{1} << 20;
  const Tensor& sequence = given_part(given, Given::sequence);
  const Index weights =
      given_part(given, Given::input_weights).elements() + given_part(given, Given::hidden_weights).elements();
  return options.activations.empty() && !options.clip && !options.input_forget && !options.lengths.defined() &&
         sequence.elements() > 0 && weights > 0 && weights <= most_weights &&
         weights <= most_multiplications / sequence.size(1) && can_fuse(given);
}

/// As `unroll`, with each run of a few steps as one plan, so that a few plans serve sequences of every length.
RecurrentResult unroll_fused(const Kind& kind, std::vector<Tensor> given, bool backwards) {
  constexpr Index run_length = 8;
  const std::string name = fmt::format("{}{:d}{:d}:", kind.name, backwards, kind.keeps_bias_apart);
  const std::function<Tensor(std::span<const Tensor>)> formula = std::bind_front(states_of_run, kind, backwards);
  std::vector<Tensor> runs = runs_of(kind.name, given_part(given, Given::sequence).contiguous(), 0, run_length);
  for (std::size_t taken = 0; taken < runs.size(); ++taken) {
    Tensor& run = runs[backwards ? runs.size() - 1 - taken : taken];
    const Index count = run.size(0);
    given_part(given, Given::sequence) = run;
    const Tensor states = fused(name, given, formula);
    const auto state_at = [&](Index place) { return states.slice(0, place, place + 1).squeeze(0); };
    given_part(given, Given::hidden) = state_at(backwards ? 0 : count - 1);
    if (kind.has_cell) given_part(given, Given::cell) = state_at(count);
    run = states.slice(0, 0, count);
  }
  const RecurrentState last{given_part(given, Given::hidden), given_part(given, Given::cell)};
  if (runs.size() == 1) return {runs[0].clone(), last};
  const Tensor whole_runs = join_steps(kind.name, std::span(runs).first(runs.size() - 1), 0);
  return {concatenate({whole_runs.reshape({-1, last.hidden.size(0), last.hidden.size(1)}), runs.back()}), last};
}

Index direction_count(const RecurrentOptions& options) {
  return options.direction == RecurrentDirection::bidirectional ? 2 : 1;
}

void check(const Kind& kind, const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options) {
  if (x.rank() != 3 || weights.input.rank() != 3 || weights.hidden.rank() != 3) {
    fail("{}: input {} and weights {} and {} need three axes each", kind.name, x.shape(), weights.input.shape(),
         weights.hidden.shape());
  }
  const Index directions = direction_count(options);
  const Index size = weights.hidden.size(2);
  const Index rows = kind.gates * size;
  require_shape(kind.name, "the hidden weight", weights.hidden, {directions, rows, size},
                "directions, gates * hidden, hidden");
  require_shape(kind.name, "the input weight", weights.input, {directions, rows, x.size(2)},
                "directions, gates * hidden, inputs");
  require_shape(kind.name, "the bias", weights.bias, {directions, 2 * rows}, "directions, 2 * gates * hidden");
  require_shape(kind.name, "the peephole weight", weights.peepholes, {directions, 3 * size}, "directions, 3 * hidden");
  for (const Tensor& state : {options.initial.hidden, options.initial.cell}) {
    require_shape(kind.name, "the initial state", state,
                  options.batch_first ? Shape{x.size(0), directions, size} : Shape{directions, x.size(1), size},
                  options.batch_first ? "batch, directions, hidden" : "directions, batch, hidden");
  }
  if (!kind.has_cell && (weights.peepholes.defined() || options.initial.cell.defined())) {
    fail("{}: only an LSTM has peepholes and a cell", kind.name);
  }
  if (options.clip && !(*options.clip > 0)) fail("{}: clip must be positive, not {}", kind.name, *options.clip);
  // ONNX's own default for an RNN names two activations, whatever the direction.
  const Index each = std::ssize(kind.activations);
  const Index given = std::ssize(options.activations);
  if (given != 0 && given != each * directions && given != each * 2) {
    fail("{}: got {} activations, but takes {} for each of {} direction(s)", kind.name, given, each, directions);
  }
}

/// With the steps first, since runtimes lack the other layout.
RecurrentResult run_noted(const Kind& kind, const Tensor& x, const RecurrentWeights& weights,
                          const RecurrentOptions& options) {
  constexpr std::array directions{"forward", "reverse", "bidirectional"};
  const auto swap_batch = [&](const Tensor& tensor) {
    return options.batch_first && tensor.defined() ? tensor.transpose(0, 1) : tensor;
  };
  Attributes attributes{{"direction", directions.at(static_cast<std::size_t>(options.direction))}};
  if (options.clip) attributes["clip"] = *options.clip;
  if (kind.keeps_bias_apart) attributes["linear_before_reset"] = true;
  std::vector<Tensor> inputs{swap_batch(x), weights.input,   weights.hidden,
                             weights.bias,  options.lengths, swap_batch(options.initial.hidden)};
  if (kind.has_cell) {
    attributes["input_forget"] = options.input_forget;
    inputs.insert(inputs.end(), {swap_batch(options.initial.cell), weights.peepholes});
  }
  const std::vector<Tensor> results = noted(kind.name, inputs, attributes, kind.has_cell ? 3 : 2);
  return {options.batch_first ? results[0].permute({2, 0, 1, 3}) : results[0],
          {swap_batch(results[1]), kind.has_cell ? swap_batch(results[2]) : Tensor()}};
}

RecurrentResult run(const Kind& kind, const Tensor& x, const RecurrentWeights& weights,
                    const RecurrentOptions& options) {
  check(kind, x, weights, options);
  if (is_noting() && options.activations.empty()) return run_noted(kind, x, weights, options);
  const DeviceScope scope(x.device());
  const DType type = common_floating_type({x, weights.input, weights.hidden});
  const DType working = working_type(type);
  const auto swap_batch = [&](const Tensor& tensor) { return options.batch_first ? tensor.transpose(0, 1) : tensor; };
  Tensor sequence = swap_batch(x).to(working);
  const Index batch = sequence.size(1);
  const Index size = weights.hidden.size(2);
  Tensor active;
  if (options.lengths.defined()) {
    active = within_lengths(kind.name, options.lengths, batch, sequence.size(0)).transpose().unsqueeze(2);
    // A NaN in the padding would reach the weights' gradients.
    sequence = where(active, sequence, 0);
  }

  std::vector<Tensor> outputs;
  std::vector<Tensor> hidden;
  std::vector<Tensor> cells;
  for (Index direction = 0; direction < direction_count(options); ++direction) {
    const auto own = [&](const Tensor& both) {
      return both.defined() ? both.slice(0, direction, direction + 1).squeeze(0).to(working) : both;
    };
    const auto start = [&](const Tensor& given) {
      return given.defined() ? own(swap_batch(given)) : Tensor::zeros({batch, size}, working);
    };
    Cell cell{options, kind.activations, size, own(weights.hidden), {}, own(weights.peepholes)};
    if (!options.activations.empty()) {
      cell.activations =
          std::span(options.activations).subspan(static_cast<std::size_t>(direction) * kind.activations.size());
    }
    Tensor bias = own(weights.bias);
    if (bias.defined()) {
      Tensor joining = cell.gates(bias, kind.gates, kind.gates);
      if (kind.keeps_bias_apart) {
        // Its gradient is then summed over the steps first, and over the rows only once.
        cell.bias = cell.gates(joining, kind.gates - 1).broadcast_to({batch, size});
        joining = concatenate({cell.gates(joining, 0, kind.gates - 1), Tensor::zeros({size}, working)});
      }
      bias = cell.gates(bias, 0, kind.gates) + joining;
    }
    const Tensor input_weights = own(weights.input);
    const auto project = [&](const Tensor& steps) { return linear(steps, input_weights, bias); };
    const RecurrentState first{start(options.initial.hidden), kind.has_cell ? start(options.initial.cell) : Tensor()};
    const bool backwards = direction == 1 || options.direction == RecurrentDirection::reverse;
    const std::vector given{sequence, first.hidden, first.cell, input_weights, bias, cell.weights, cell.bias};
    const RecurrentResult result =
        !cell.peepholes.defined() && repays_fusing(options, given)
            ? unroll_fused(kind, given, backwards)
            : unroll(kind.name, kind.make_step(cell), sequence, project, active, first, backwards);
    outputs.push_back(result.outputs);
    hidden.push_back(result.state.hidden);
    cells.push_back(result.state.cell);
  }
  const auto join = [&](const std::vector<Tensor>& parts, int axis) {
    return (parts.size() == 1 ? parts[0].unsqueeze(axis) : stack(parts, axis)).to(type);
  };
  return {options.batch_first ? join(outputs, 1).permute({2, 0, 1, 3}) : join(outputs, 1),
          {swap_batch(join(hidden, 0)), kind.has_cell ? swap_batch(join(cells, 0)) : Tensor()}};
}

}  // namespace

RecurrentResult rnn(const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options) {
  return run({.name = "rnn", .gates = 1, .activations = {tanh}, .make_step = rnn_step}, x, weights, options);
}

RecurrentResult lstm(const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options) {
  return run(
      {.name = "lstm", .gates = 4, .activations = {sigmoid, tanh, tanh}, .make_step = lstm_step, .has_cell = true}, x,
      weights, options);
}

RecurrentResult gru(const Tensor& x, const RecurrentWeights& weights, const RecurrentOptions& options) {
  return run({.name = "gru",
              .gates = 3,
              .activations = {sigmoid, tanh},
              .make_step = gru_step,
              .keeps_bias_apart = options.linear_before_reset},
             x, weights, options);
}

}  // namespace weft
