#include "weft/nn/optimizer.h"

#include <cmath>
#include <unordered_set>

#include "core/fail.h"
#include "nn/update_rule.h"
#include "ops/operands.h"
#include "tensor/primitives.h"
#include "tensor/state.h"
#include "weft/compile.h"

namespace weft {
namespace {

using Tensors = std::vector<Tensor>;

double checked_rate(double rate) {
  if (!std::isfinite(rate) || rate < 0)
    fail("optimizer: the learning rate must be finite and at least 0, not {}", rate);
  return rate;
}

Tensors zeros_for(const std::vector<std::string_view>& names, const Shape& shape, DType type) {
  Tensors zeros(names.size());
  for (Tensor& tensor : zeros) tensor = Tensor::zeros(shape, type);
  return zeros;
}

void append_named(State& state, const std::string& prefix, const std::vector<std::string_view>& names,
                  const Tensors& tensors) {
  for (std::size_t position = 0; position < names.size(); ++position) {
    state.push_back({fmt::format("{}.{}", prefix, names[position]), tensors[position]});
  }
}

void follow(const Tensor& own, const Tensor& parameter, DType type) {
  // Converted on whichever of the two devices has float64.
  if (type == DType::float32) own.convert_in_place(type);
  if (!own.state().storage->is_reachable_from(parameter.state().storage->device)) own.move_in_place(parameter.device());
  own.convert_in_place(type);
}

bool is_present(const Tensor& argument) { return is_floating(argument.dtype()); }

}  // namespace

/// The state that copies of an optimizer share, and the compiled function that advances it.
class Optimizer::Updater {
 public:
  Updater(const std::vector<ParameterGroup>& groups, std::unique_ptr<const UpdateRule> rule) : rule_(std::move(rule)) {
    if (is_capturing()) fail("optimizer: make it outside the compiled function, so that its state lasts between calls");
    std::unordered_set<const TensorState*> seen;
    for (const ParameterGroup& group : groups) {
      const DeviceScope scope(group.parameters.empty() ? default_device() : group.parameters.front().device());
      const std::size_t first = parameters_.size();
      for (const Tensor& parameter : group.parameters) {
        if (!seen.insert(&parameter.state()).second) fail("optimizer: parameter {} is given twice", parameters_.size());
        add(parameter);
      }
      const DType type = widest_type(default_device());
      groups_.push_back({.learning_rate = Tensor::from_scalar(checked_rate(group.learning_rate), {}, type),
                         .counters = zeros_for(rule_->counter_names(), {group.parameters.size()}, type),
                         .first = first,
                         .end = parameters_.size()});
    }
  }

  const Tensors& parameters() const { return parameters_; }
  std::size_t group_count() const { return groups_.size(); }

  const Tensor& learning_rate(std::size_t group) const {
    if (group >= groups_.size()) fail("optimizer: there is no group {}: it has {}", group, groups_.size());
    return groups_[group].learning_rate;
  }

  /// `gradients` has an entry for each parameter. Any of them, and `loss`, may be undefined.
  void update(Tensors gradients, const Tensor& loss) const {
    follow_parameters();
    gradients.push_back(loss);
    for (Tensor& argument : gradients) {
      if (!argument.defined()) argument = absent_;
    }
    compiled_(gradients);
  }

  State state() const {
    follow_parameters();
    State all;
    for (std::size_t position = 0; position < groups_.size(); ++position) {
      const std::string prefix = fmt::format("groups.{}", position);
      all.push_back({prefix + ".learning_rate", groups_[position].learning_rate});
      append_named(all, prefix, rule_->counter_names(), groups_[position].counters);
    }
    for (std::size_t position = 0; position < moments_.size(); ++position) {
      append_named(all, fmt::format("parameters.{}", position), rule_->moment_names(), moments_[position]);
    }
    return all;
  }

 private:
  struct Group {
    Tensor learning_rate;
    Tensors counters;
    /// Its range of `parameters_`.
    std::size_t first;
    std::size_t end;
  };

  void add(const Tensor& parameter) {
    if (!is_floating(parameter.dtype())) {
      fail("optimizer: parameter {} must have a floating-point type, not {}", parameters_.size(), parameter.dtype());
    }
    parameters_.push_back(parameter);
    moments_.push_back(zeros_for(rule_->moment_names(), parameter.shape(), working_type(parameter.dtype())));
  }

  /// A network may be converted or moved after its optimizer is made.
  void follow_parameters() const {
    for (const Group& group : groups_) {
      for (std::size_t position = group.first; position < group.end; ++position) {
        const Tensor& parameter = parameters_[position];
        for (const Tensor& moment : moments_[position]) follow(moment, parameter, working_type(parameter.dtype()));
      }
      if (group.first == group.end) continue;
      const Tensor& leader = parameters_[group.first];
      const DType type = widest_type(leader.device());
      follow(group.learning_rate, leader, type);
      for (const Tensor& counter : group.counters) follow(counter, leader, type);
    }
  }

  /// The arguments are the gradients, then the loss.
  Tensors trace(std::span<const Tensor> arguments) const {
    const NoGradients no_gradients;
    if (is_present(arguments.back())) primitive::require_finite(arguments.back(), "the loss is infinite or NaN");
    for (std::size_t position = 0; position < parameters_.size(); ++position) {
      if (!is_present(arguments[position])) continue;
      primitive::require_finite(arguments[position], fmt::format("the gradient of parameter {} {} is infinite or NaN",
                                                                 position, parameters_[position].shape()));
    }
    for (const Group& group : groups_) trace_group(group, arguments);
    return {};
  }

  void trace_group(const Group& group, std::span<const Tensor> gradients) const {
    std::vector<float> takes_step;
    for (std::size_t position = group.first; position < group.end; ++position)
      takes_step.push_back(is_present(gradients[position]) ? 1 : 0);
    const Shape each{takes_step.size()};
    const Tensors all_factors =
        rule_->begin_step(group.learning_rate, Tensor::from_values(takes_step, each), group.counters);
    for (std::size_t position = group.first; position < group.end; ++position) {
      if (!is_present(gradients[position])) continue;
      const Tensor& parameter = parameters_[position];
      const DType type = working_type(parameter.dtype());
      const auto own = static_cast<Index>(position - group.first);
      Tensors factors;
      for (const Tensor& factor : all_factors)
        factors.push_back(factor.to(type).broadcast_to(each).slice(0, own, own + 1).reshape({}));
      parameter.assign(
          rule_->next_value(parameter.to(type), gradients[position].to(type), moments_[position], factors));
    }
  }

  std::unique_ptr<const UpdateRule> rule_;
  std::vector<Group> groups_;
  Tensors parameters_;
  std::vector<Tensors> moments_;
  /// Stands in for a missing argument. Its type differs from any real one's, so each pattern gets its own capture.
  Tensor absent_ = Tensor::zeros({0}, DType::boolean);
  /// Compiled even for eager callers: that fuses the update, and makes it all or nothing.
  CompiledFunction compiled_{[this](std::span<const Tensor> arguments) { return trace(arguments); }};
};

Optimizer::Optimizer(const std::vector<ParameterGroup>& groups, std::unique_ptr<const UpdateRule> rule)
    : updater_(std::make_shared<Updater>(groups, std::move(rule))) {}

void Optimizer::step() const {
  Tensors gradients;
  gradients.reserve(updater_->parameters().size() + 1);
  for (const Tensor& parameter : updater_->parameters()) {
    gradients.push_back(parameter.tracks_gradients() && parameter.has_gradients() ? parameter.gradients() : Tensor{});
  }
  updater_->update(std::move(gradients), {});
}

void Optimizer::zero_gradients() const {
  for (const Tensor& parameter : updater_->parameters()) parameter.zero_gradients();
}

void Optimizer::minimize(const Tensor& loss) const { step(gradients_of(loss, parameters()), loss); }

void Optimizer::step(Tensors gradients, const Tensor& loss) const {
  if (gradients.size() != parameters().size()) {
    fail("optimizer: its {} parameters need as many gradients, not {}", parameters().size(), gradients.size());
  }
  updater_->update(std::move(gradients), loss);
}

const Tensors& Optimizer::parameters() const { return updater_->parameters(); }

void Optimizer::set_learning_rate(double rate) const {
  for (std::size_t group = 0; group < updater_->group_count(); ++group) set_learning_rate(group, rate);
}

void Optimizer::set_learning_rate(std::size_t group, double rate) const {
  const Tensor& current = updater_->learning_rate(group);
  current.assign(primitive::scalar(checked_rate(rate), current));
}

double Optimizer::learning_rate(std::size_t group) const { return updater_->learning_rate(group).item(); }

State Optimizer::state() const { return updater_->state(); }

void Optimizer::load_state(const State& source) const { assign_state(state(), source); }

}  // namespace weft
