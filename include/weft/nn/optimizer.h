#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "weft/nn/state.h"

namespace weft {

/// Parameters that share a learning rate.
struct ParameterGroup {
  std::vector<Tensor> parameters;
  double learning_rate;
};

class UpdateRule;

/// Updates parameters from their gradients, by PyTorch's formulas. Copies share the state, and the subclasses only
/// construct, so any of them can be held as an `Optimizer`.
///
/// A parameter with no gradient is skipped. If a loss or gradient is not finite, the update throws `NonFiniteError`
/// and changes nothing.
class Optimizer {
 public:
  /// Updates from the gradients that `backward` has collected.
  void step() const;
  void zero_gradients() const;
  /// Updates from the gradients of `loss`, and leaves collected gradients alone.
  void minimize(const Tensor& loss) const;
  /// The same from gradients that the caller has taken, and perhaps changed: one for each of `parameters`.
  void step(std::vector<Tensor> gradients, const Tensor& loss) const;
  /// Those of all groups, in order.
  const std::vector<Tensor>& parameters() const;

  /// Sets the rate of every group. Compiled steps follow it without being captured again.
  void set_learning_rate(double rate) const;
  void set_learning_rate(std::size_t group, double rate) const;
  double learning_rate(std::size_t group = 0) const;

  /// Learning rates, step counts and moments: all that a checkpoint needs besides the parameters.
  State state() const;
  void load_state(const State& source) const;

 protected:
  Optimizer(const std::vector<ParameterGroup>& groups, std::unique_ptr<const UpdateRule> rule);

 private:
  class Updater;
  std::shared_ptr<Updater> updater_;
};

struct GradientDescentOptions {
  double momentum = 0;
};

class StochasticGradientDescent : public Optimizer {
 public:
  StochasticGradientDescent(const std::vector<Tensor>& parameters, double learning_rate,
                            GradientDescentOptions options = {})
      : StochasticGradientDescent({ParameterGroup{parameters, learning_rate}}, options) {}
  explicit StochasticGradientDescent(const std::vector<ParameterGroup>& groups, GradientDescentOptions options = {});
};

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, double learning_rate = 1e-3, AdamOptions options = {})
      : Adam({ParameterGroup{parameters, learning_rate}}, options) {}
  explicit Adam(const std::vector<ParameterGroup>& groups, AdamOptions options = {});
};

struct AdamWOptions {
  double beta1 = AdamOptions{}.beta1;
  double beta2 = AdamOptions{}.beta2;
  double epsilon = AdamOptions{}.epsilon;
  double weight_decay = 0.01;
};

/// Adam with weights that shrink by learning rate × weight decay at each step.
class AdamW : public Optimizer {
 public:
  explicit AdamW(const std::vector<Tensor>& parameters, double learning_rate = 1e-3, AdamWOptions options = {})
      : AdamW({ParameterGroup{parameters, learning_rate}}, options) {}
  explicit AdamW(const std::vector<ParameterGroup>& groups, AdamWOptions options = {});
};

}  // namespace weft
