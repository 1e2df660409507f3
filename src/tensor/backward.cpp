#include <array>
#include <map>
#include <memory_resource>
#include <unordered_map>

#include "core/fail.h"
#include "tensor/gradient_sum.h"
#include "tensor/gradients.h"
#include "tensor/primitives.h"
#include "tensor/trace.h"
#include "weft/compile.h"

namespace weft {
namespace {

using Leaf = std::shared_ptr<TensorState>;

/// Nothing, unless this is a slice whose gradient may wait for its neighbours'. In a capture, `join_sums` joins them.
std::optional<SlicePlace> place_of_slice(const History& history, const Tensor& upstream) {
  const auto* slice = std::get_if<ir::Slice>(&history.primitive);
  if (slice == nullptr || slice->step != 1 || is_capturing() || upstream.elements() == 0) return std::nullopt;
  return SlicePlace{slice->axis, slice->start, history.operands[0].shape[slice->axis]};
}

/// One walk from a result down to its leaves. It changes no leaf, so one that throws leaves no half-added gradients.
class BackwardPass {
 public:
  explicit BackwardPass(const Tensor& result) {
    if (!result.tracks_gradients()) {
      fail(
          "backward: this {} tensor does not depend on any that requires gradients. Call requires_gradients() on "
          "the inputs first, and compute it outside NoGradients; with compile, call backward inside the function",
          result.shape());
    }
    const NoGradients scope;
    const TensorState& state = result.state();
    send(primitive::scalar(1, result).broadcast_to(result.shape()), state.history.get(),
         state.is_leaf ? result.shared_state() : nullptr);
    while (!pending_.empty()) {
      const auto latest = pending_.extract(pending_.begin());
      pass_through(*latest.mapped().history, latest.mapped().gradient.take());
    }
    gradients_.reserve(sums_.size());
    for (auto& [leaf, sum] : sums_) gradients_.emplace_back(std::move(leaf), sum.take());
  }

  /// In the order that they were reached.
  std::vector<std::pair<Leaf, Tensor>>& gradients() { return gradients_; }

  Tensor gradient_of(const Tensor& leaf) const {
    const auto found = places_.find(&leaf.state());
    return found == places_.end() ? Tensor() : gradients_[found->second].second;
  }

 private:
  void pass_through(const History& history, const Tensor& upstream) {
    if (const std::optional<SlicePlace> place = place_of_slice(history, upstream)) {
      return send(upstream, history.operands[0].history.get(), history.operands[0].leaf, place);
    }
    std::vector<Tensor> by_rule;
    if (history.rule) {
      std::vector<Tensor> saved;
      saved.reserve(history.saved_for_rule.size());
      for (const Saved& tensor : history.saved_for_rule) saved.push_back(tensor.get());
      by_rule = history.rule(upstream, saved);
      if (by_rule.size() != history.operands.size()) {
        fail("backward: a gradient rule gave {} gradients for {} inputs", by_rule.size(), history.operands.size());
      }
    }
    for (std::size_t place = 0; place < history.operands.size(); ++place) {
      const History::Operand& operand = history.operands[place];
      if (!operand.wants_gradient()) continue;
      const Tensor gradient = history.rule ? by_rule[place] : operand_gradient(history, place, upstream);
      if (!gradient.defined()) continue;
      if (gradient.shape() != operand.shape) {
        fail("backward: a gradient rule gave shape {} for input {}, which has shape {}", gradient.shape(), place + 1,
             operand.shape);
      }
      send(gradient.to(operand.type), operand.history.get(), operand.leaf);
    }
  }

  void send(const Tensor& gradient, const History* history, const Leaf& leaf,
            const std::optional<SlicePlace>& slice = std::nullopt) {
    const auto add_to = [&](GradientSum& sum, Tensor term) {
      slice ? sum.add(std::move(term), *slice) : sum.add(std::move(term));
    };
    if (history != nullptr) add_to(pending_.try_emplace(history->number, history).first->second.gradient, gradient);
    if (!leaf || !leaf->is_leaf) return;
    const auto [place, is_new] = places_.try_emplace(leaf.get(), sums_.size());
    if (is_new) sums_.emplace_back(leaf, GradientSum());
    const bool is_away = !is_capturing() && !gradient.state().storage->is_reachable_from(leaf->storage->device);
    add_to(sums_[place->second].second, (is_away ? gradient.to(leaf->storage->device) : gradient).to(leaf->type));
  }

  struct Pending {
    explicit Pending(const History* reached) : history(reached) {}
    const History* history;
    GradientSum gradient;
  };
  /// A small network's walk allocates nothing for its lists.
  std::array<std::byte, 4096> first_room_;
  std::pmr::monotonic_buffer_resource room_{first_room_.data(), first_room_.size()};
  std::pmr::map<std::uint64_t, Pending, std::greater<>> pending_{&room_};
  std::pmr::vector<std::pair<Leaf, GradientSum>> sums_{&room_};
  std::pmr::unordered_map<const TensorState*, std::size_t> places_{&room_};
  std::vector<std::pair<Leaf, Tensor>> gradients_;
};

Tensor collected_by(const Leaf& leaf) {
  Trace* trace = Trace::current();
  return trace != nullptr ? trace->gradient_of(leaf) : leaf->gradient;
}

void collect(const Leaf& leaf, const Tensor& gradient) {
  if (Trace* trace = Trace::current()) return trace->set_gradient(leaf, gradient);
  leaf->gradient = gradient;
}

}  // namespace

std::vector<Tensor> gradients_of(const Tensor& result, const std::vector<Tensor>& leaves) {
  const BackwardPass pass(result);
  std::vector<Tensor> gradients;
  gradients.reserve(leaves.size());
  for (const Tensor& leaf : leaves) gradients.push_back(pass.gradient_of(leaf));
  return gradients;
}

void Tensor::backward() const {
  BackwardPass pass(*this);
  const NoGradients scope;
  for (auto& [leaf, gradient] : pass.gradients()) {
    if (const Tensor before = collected_by(leaf); before.defined())
      gradient = primitive::map(Function::add, before, gradient);
    // A leaf's gradient has elements of its own, so that the user may change it.
    const bool is_shared = gradient.shared_state().use_count() > 1 || gradient.state().storage.use_count() > 1;
    collect(leaf,
            is_shared || gradient.state().view.node >= 0 || !gradient.is_contiguous() ? gradient.clone() : gradient);
  }
}

Tensor Tensor::requires_gradients(bool required) const {
  if (required && !is_floating(dtype()))
    fail("requires_gradients: a {} tensor has no gradients: convert it to float32", dtype());
  state().is_leaf = required;
  return *this;
}

bool Tensor::tracks_gradients() const {
  const TensorState& own = state();
  if (Trace* trace = Trace::current()) trace->watch(state_);
  return own.is_leaf || own.history != nullptr;
}

bool Tensor::has_gradients() const { return defined() && collected_by(state_).defined(); }

Tensor Tensor::gradients() const {
  if (has_gradients()) return collected_by(state_);
  if (!state().is_leaf && state().history) {
    fail(
        "gradients: this {} tensor is a result, and only leaves collect gradients: call requires_gradients() on it "
        "before using it",
        shape());
  }
  return primitive::scalar(0, *this).broadcast_to(shape()).clone();
}

void Tensor::zero_gradients() const {
  if (defined()) collect(state_, {});
}

Tensor Tensor::detached() const {
  const TensorState& own = state();
  auto twin = std::make_shared<TensorState>(own.storage, own.layout, own.type);
  twin->view = own.view;
  return Tensor(std::move(twin));
}

Tensor Tensor::detach() { return *this = detached(); }

}  // namespace weft
