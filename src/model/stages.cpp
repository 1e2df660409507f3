#include "model/stages.h"

#include <algorithm>
#include <unordered_set>

#include "tensor/known_values.h"

namespace weft {
namespace {

/// Keeps the compiler's time, and that of trying again after each step that needs values, in proportion to the graph.
constexpr std::size_t most_steps = 1024;

template <class Visit>
void for_each_read(const Step& step, const Visit& visit) {
  for (const Slot slot : step.inputs) {
    if (slot != no_slot) visit(slot);
  }
  for (const auto& wire : step.wires) visit(wire.second);
  for (const Block& body : step.bodies) {
    for (const Step& inner : body.steps) for_each_read(inner, visit);
    std::ranges::for_each(body.outputs, visit);
  }
}

/// It only hands its weight on, which as a stage's result would be copied.
bool is_weight(const Step& step) { return step.owns_weights() && step.inputs.empty() && step.wires.empty(); }

}  // namespace

Stages::Stages(const Block& block, Slot slot_count, RunStep run_step)
    : slot_count_(slot_count), run_step_(std::move(run_step)) {
  for (const Step& step : block.steps) order_.push_back(&step);
  std::ranges::stable_partition(order_, [](const Step* step) { return is_weight(*step); });
  for (std::size_t place = 0; place < order_.size(); ++place) {
    for_each_read(*order_[place], [&](Slot slot) { last_read_[slot] = place; });
    if (is_weight(*order_[place]) && !order_[place]->outputs.empty())
      weights_[order_[place]->outputs[0]] = order_[place];
  }
  for (const Slot slot : block.outputs) last_read_[slot] = order_.size();

  std::size_t first = 0;
  for (std::size_t place = 0; place < order_.size(); ++place) {
    const Step& step = *order_[place];
    if (is_weight(step) || !step.bodies.empty()) {
      add_compiled(stages_.end(), std::exchange(first, place + 1), place);
      stages_.push_back({place, place + 1});
    } else if (place - first == most_steps) {
      add_compiled(stages_.end(), std::exchange(first, place), place);
    }
  }
  add_compiled(stages_.end(), first, order_.size());
}

void Stages::add_compiled(Position before, std::size_t first, std::size_t end) {
  if (first == end) return;
  Stage& stage = *stages_.insert(before, {first, end});
  std::unordered_set<Slot> seen;
  for (std::size_t place = first; place < end; ++place) {
    for_each_read(*order_[place], [&](Slot slot) {
      if (!seen.insert(slot).second) return;
      const auto weight = weights_.find(slot);
      weight == weights_.end() ? stage.reads.push_back(slot) : stage.weights.push_back(weight->second);
    });
    for (const Slot slot : order_[place]->outputs) {
      seen.insert(slot);
      const auto read = last_read_.find(slot);
      if (read != last_read_.end() && read->second >= end) stage.writes.push_back(slot);
    }
  }
  stage.compiled.emplace([this, &stage](std::span<const Tensor> arguments) {
    Frame frame(slot_count_);
    for (std::size_t place = 0; place < arguments.size(); ++place) frame[stage.reads[place]] = arguments[place];
    for (const Step* weight : stage.weights) run_step_(*weight, frame);
    for (current_ = stage.first; current_ < stage.end; ++current_) run_step_(*order_[current_], frame);
    std::vector<Tensor> results;
    for (const Slot slot : stage.writes) results.push_back(frame[slot]);
    return results;
  });
}

void Stages::run_stage(const Stage& stage, Frame& frame) const {
  if (!stage.compiled) return run_step_(*order_[stage.first], frame);
  std::vector<Tensor> arguments;
  arguments.reserve(stage.reads.size());
  for (const Slot slot : stage.reads) arguments.push_back(frame[slot]);
  const std::span<const Tensor> results = (*stage.compiled)(arguments);
  for (std::size_t place = 0; place < results.size(); ++place) frame[stage.writes[place]] = results[place];
}

void Stages::run(Frame& frame) {
  for (auto stage = stages_.begin(); stage != stages_.end();) {
    try {
      run_stage(*stage, frame);
      ++stage;
    } catch (const UnknownValuesError&) {
      if (!stage->compiled) throw;
      const auto after = std::next(stage);
      add_compiled(after, stage->first, current_);
      stages_.insert(after, {current_, current_ + 1});
      add_compiled(after, current_ + 1, stage->end);
      stage = stages_.erase(stage);
    }
  }
}

}  // namespace weft
