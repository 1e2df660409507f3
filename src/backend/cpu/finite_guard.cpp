#include "backend/cpu/finite_guard.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "core/magnitudes.h"

namespace weft::cpu {
namespace {

struct WatchedArray {
  int binding;
  DType type;
  std::size_t elements;
  double limit = std::numeric_limits<double>::max();

  bool holds(Bindings bindings) const {
    const std::byte* data = bindings[binding];
    if (type == DType::float32) return are_within(std::span(reinterpret_cast<const float*>(data), elements), limit);
    return type != DType::float64 || are_within(std::span(reinterpret_cast<const double*>(data), elements), limit);
  }
};

/// Whether a NaN may leave no trace in the results, as after a comparison.
bool can_hide_nan(const ir::Program& program) {
  return std::ranges::any_of(program.nodes, [&](const ir::Node& node) {
    if (node.operands.empty() || !is_floating(program[node.operands[0]].type)) return false;
    const auto is = [&](Function function) { return ir::is_map(node.primitive, function); };
    return node.type < DType::float32 || ir::is<ir::PoolChoice>(node.primitive) ||
           std::ranges::any_of(std::array{Function::equal, Function::not_equal, Function::less, Function::less_equal,
                                          Function::sign, Function::is_finite, Function::relu_gradient},
                               is);
  });
}

/// All but those that rows are gathered from, which may be whole data sets.
std::vector<WatchedArray> inputs_to_watch(const ir::Program& program) {
  std::vector<bool> is_gathered(program.nodes.size());
  std::vector<WatchedArray> inputs;
  for (ir::NodeId id = program.size() - 1; id >= 0; --id) {
    const ir::Node& node = program[id];
    if (ir::is<ir::Gather>(node.primitive) || (is_gathered[id] && ir::is_view(node.primitive)))
      is_gathered[node.operands[0]] = true;
    const auto* input = std::get_if<ir::Input>(&node.primitive);
    if (input == nullptr || is_gathered[id] || std::ranges::any_of(input->strides, [](Index step) { return step < 0; }))
      continue;
    const Layout layout{node.shape, input->strides};
    inputs.push_back({input->binding, node.type, static_cast<std::size_t>(layout.reach())});
  }
  return inputs;
}

class FiniteGuard final : public Executable {
 public:
  FiniteGuard(const ir::Program& program, const std::vector<bool>& fixed, Loader load, std::unique_ptr<Executable> fast,
              const Shortcuts& taken)
      : program_(program), load_(std::move(load)), fast_(std::move(fast)) {
    // A shortcut turns what is not finite into NaN, so the results tell, and an infinity among them is no alarm.
    for (int binding = program.input_count; const ir::NodeId output : program.outputs) {
      results_.push_back({binding++, program[output].type, static_cast<std::size_t>(program[output].shape.elements()),
                          std::numeric_limits<double>::infinity()});
    }
    if (!can_hide_nan(program)) return;
    for (const WatchedArray& input : inputs_to_watch(program)) {
      if (std::ranges::count(fast_->prepared_from(), input.binding) > 0) {
        weights_.push_back(input);
      } else if (taken.transforms && (fixed.empty() || !fixed[input.binding])) {
        arguments_.push_back(input);
      }
    }
  }

  void run(Bindings bindings) override {
    const auto hold = [&](const std::vector<WatchedArray>& arrays) {
      return std::ranges::all_of(arrays, [&](const WatchedArray& array) { return array.holds(bindings); });
    };
    if (!weights_are_finite_) weights_are_finite_ = hold(weights_);
    if (*weights_are_finite_ && hold(arguments_)) {
      fast_->run(bindings);
      if (hold(results_)) return;
    }
    if (Shortcuts none; !plain_) plain_ = load_(program_, {}, none);
    plain_->run(bindings);
  }

  std::size_t bytes() const override { return fast_->bytes() + (plain_ ? plain_->bytes() : 0); }
  std::span<const int> prepared_from() const override { return fast_->prepared_from(); }
  std::size_t prepared_bytes() const override { return fast_->prepared_bytes(); }
  void forget_prepared() override {
    fast_->forget_prepared();
    weights_are_finite_.reset();
  }

 private:
  ir::Program program_;
  Loader load_;
  std::unique_ptr<Executable> fast_, plain_;
  std::vector<WatchedArray> weights_, arguments_, results_;
  /// Absent until they are looked at, after each change.
  std::optional<bool> weights_are_finite_;
};

}  // namespace

std::unique_ptr<Executable> load_guarded(const ir::Program& program, const std::vector<bool>& fixed_inputs,
                                         Loader load) {
  Shortcuts taken{.folds_scales = true, .transforms = true};
  std::unique_ptr<Executable> fast = load(program, fixed_inputs, taken);
  const auto assigns = [](const ir::Node& node) { return ir::is<ir::Assign>(node.primitive); };
  if ((!taken.folds_scales && !taken.transforms) || std::ranges::any_of(program.nodes, assigns)) return fast;
  return std::make_unique<FiniteGuard>(program, fixed_inputs, std::move(load), std::move(fast), taken);
}

}  // namespace weft::cpu
