#include "weft/compile.h"

#include <algorithm>
#include <list>
#include <utility>

#include "backend/backend.h"
#include "core/fail.h"
#include "tensor/program_parts.h"
#include "tensor/trace.h"
#include "weft/autograd.h"

namespace weft {
namespace {

// Enough for training, a short last batch and evaluation at several sizes, in each mode.
constexpr std::size_t most_replays = 32;
// Each replay has its own packed copy of the weights. Past this, those that were used longest ago give theirs up.
constexpr std::size_t most_prepared_bytes = std::size_t{1} << 30;

bool fits(const InputSource& source, const Tensor& tensor) {
  const TensorState& state = tensor.state();
  return state.type == source.type && state.layout.shape == source.layout.shape &&
         state.layout.strides == source.layout.strides && state.storage->device == source.device &&
         !state.is_symbolic();
}

/// What a capture may assume of an argument, beside its layout.
struct Tracking {
  bool is_leaf, has_history;
  std::string_view note;

  explicit Tracking(const Tensor& tensor)
      : is_leaf(tensor.state().is_leaf), has_history(tensor.state().history != nullptr), note(tensor.state().note) {}
  bool operator==(const Tracking&) const = default;
};

struct WatchedTensor {
  std::weak_ptr<TensorState> life;
  const TensorState* state;
  bool was_leaf;

  bool holds() const { return life.expired() || state->is_leaf == was_leaf; }
};

/// A compiled function's result does not go away when its user lets go of it.
struct SpareTensor : Tensor {
  explicit SpareTensor(Tensor tensor) : Tensor(std::move(tensor)) {}

  bool has_no_user() const { return shared_state().use_count() == 1 + listings && state().storage.use_count() == 1; }

  /// How often it is among its function's latest results, which are handles too.
  mutable std::atomic<int> listings = 0;
};

std::shared_ptr<const SpareTensor> spare_behind(const Storage& storage) {
  return std::static_pointer_cast<const SpareTensor>(storage.spare.lock());
}

bool is_only_a_spare(const std::weak_ptr<const SpareTensor>& watched) {
  const std::shared_ptr<const SpareTensor> spare = watched.lock();
  return spare && spare->has_no_user();
}

/// The tensors that one output takes turns in, so that a steady loop allocates none.
class OutputTensors {
 public:
  OutputTensors(const Device& device, const Shape& shape, DType type) : device_(device), shape_(shape), type_(type) {
    // The last call's result is alive during the next. A large one is not doubled until there is a next call.
    for (int made = 0; made < (shape.elements() <= 4096 ? 2 : 1); ++made) add();
  }

  const Tensor& unused() {
    std::erase_if(tensors_, [](const auto& spare) { return spare->state().storage->is_referred_to.load(); });
    for (const std::shared_ptr<const Tensor>& spare : tensors_) {
      const Tensor& tensor = *spare;
      TensorState& state = tensor.state();
      const bool is_in_use = tensor.shared_state().use_count() > 1 || state.storage.use_count() > 1;
      if (is_in_use || state.type != type_ || state.storage->device != device_) continue;
      state.is_leaf = false;
      state.gradient = {};
      return tensor;
    }
    // The caller is collecting its results.
    if (tensors_.size() == 4) tensors_.erase(tensors_.begin());
    return add();
  }

 private:
  const Tensor& add() {
    const auto& spare =
        tensors_.emplace_back(std::make_shared<const SpareTensor>(allocate_tensor(device_, shape_, type_)));
    spare->state().storage->spare = spare;
    return *spare;
  }

  Device device_;
  Shape shape_;
  DType type_;
  std::vector<std::shared_ptr<const Tensor>> tensors_;
};

/// An input on another device than the program's. It is copied there for each run, and back if it is written.
class Visitor {
 public:
  Visitor(std::size_t input, const InputSource& source, const Device& destination)
      : input_(input),
        home_(source.device),
        is_written_(source.is_written),
        room_(std::make_unique<Storage>(destination, source.layout.reach() * size_of(source.type))) {}

  void arrive(std::vector<std::byte*>& bindings, const std::vector<std::byte*>& addresses) const {
    bindings[input_] = room_->data;
    copy_bytes(*room_->device.backend(), room_->data, *home_.backend(), addresses[input_], room_->bytes);
  }

  void leave(const std::vector<std::byte*>& addresses) const {
    if (is_written_)
      copy_bytes(*home_.backend(), addresses[input_], *room_->device.backend(), room_->data, room_->bytes);
  }

 private:
  std::size_t input_;
  Device home_;
  bool is_written_;
  std::unique_ptr<Storage> room_;
};

/// A function that only maps its arguments to results is predicting, and the tensors that it refers to are its weights.
std::vector<bool> fixed_inputs_of(const Capture& capture, std::size_t arguments) {
  if (arguments == 0 || !capture.gradients.empty() || std::ranges::any_of(capture.inputs, &InputSource::is_written))
    return {};
  std::vector<bool> fixed;
  for (const InputSource& source : capture.inputs)
    fixed.push_back(source.storage && source.storage->is_on_host && !source.storage->is_lent);
  return fixed;
}

/// One capture, ready to run.
class Replay {
 public:
  Replay(Capture capture, std::span<const Tensor> arguments)
      : capture_(std::move(capture)),
        device_(capture_.device.value()),
        executable_(capture_.sums.empty() ? device_.backend()->load_with_fixed(
                                                capture_.program, fixed_inputs_of(capture_, arguments.size()))
                                          : load_in_parts(capture_)),
        tracking_(arguments.begin(), arguments.end()),
        gradients_were_enabled_(gradients_enabled()),
        bindings_(capture_.inputs.size() + capture_.program.outputs.size()),
        outputs_(capture_.program.outputs.size()) {
    for (const ir::NodeId output : capture_.program.outputs) {
      spares_.emplace_back(device_, capture_.program[output].shape, capture_.program[output].type);
    }
    capture_.program = {};
    for (std::size_t input = 0; input < capture_.inputs.size(); ++input) {
      InputSource& source = capture_.inputs[input];
      if (source.device != device_ && !(source.device.is_host() && device_.is_host())) receive(input, source);
      if (!source.storage) continue;
      bindings_[input] = source.storage->data + source.layout.offset * static_cast<Index>(size_of(source.type));
      referred_.push_back(source.storage.get());
      source.storage->is_referred_to = true;
      if (const auto spare = spare_behind(*source.storage)) results_of_others_.push_back(spare);
      if (source.is_written) written_.push_back(source.storage.get());
    }
    for (const GradientSlot& slot : capture_.gradients) slot_leaves_.push_back(slot.leaf.get());
    for (const int input : executable_->prepared_from())
      prepared_.emplace_back(capture_.inputs[input].storage.get(), capture_.inputs[input].storage->version);
    let_go_of_tensors();
  }

  bool is_out_of_date() const {
    return std::ranges::any_of(outside_, &std::weak_ptr<void>::expired) ||
           std::ranges::any_of(results_of_others_, is_only_a_spare) ||
           std::ranges::any_of(referred_, &Storage::is_retired) ||
           std::ranges::any_of(prepared_, [](const auto& source) { return source.first->is_lent; });
  }

  bool suits(std::span<const Tensor> arguments) const {
    if (arguments.size() != tracking_.size() || gradients_enabled() != gradients_were_enabled_ || is_out_of_date())
      return false;
    for (std::size_t number = 0; number < arguments.size(); ++number) {
      if (!fits(capture_.inputs[number], arguments[number]) || Tracking(arguments[number]) != tracking_[number])
        return false;
    }
    const auto slot_holds = [&](const GradientSlot& slot) {
      const Tensor& before = leaf_of(slot, arguments).gradient;
      return !slot.is_read ||
             (before.defined() ? slot.input >= 0 && fits(capture_.inputs[slot.input], before) : slot.input < 0);
    };
    return std::ranges::all_of(capture_.switches, [](const auto& flag) { return *flag.first == flag.second; }) &&
           std::ranges::all_of(leaves_, &WatchedTensor::holds) && std::ranges::all_of(capture_.gradients, slot_holds);
  }

  void run(std::span<const Tensor> arguments, std::vector<Tensor>& results) {
    for (std::size_t number = 0; number < arguments.size(); ++number) {
      require_separate(number, arguments);
      bindings_[number] = arguments[number].state().data();
    }
    for (const GradientSlot& slot : capture_.gradients) {
      if (slot.input >= 0) bindings_[slot.input] = leaf_of(slot, arguments).gradient.state().data();
    }
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      outputs_[output] = &spares_[output].unused();
      bindings_[capture_.inputs.size() + output] = outputs_[output]->state().data();
    }

    for (auto& [storage, version] : prepared_) {
      if (std::exchange(version, storage->version) != storage->version) executable_->forget_prepared();
    }
    if (visitors_.empty()) {
      device_.backend()->run(*executable_, bindings_);
    } else {
      run_with_visitors();
    }

    for (Storage* storage : written_) ++storage->version;
    for (std::size_t number = 0; number < arguments.size(); ++number) {
      if (capture_.inputs[number].is_written) ++arguments[number].state().storage->version;
    }
    const auto output_or_nothing = [&](int output) { return output < 0 ? Tensor() : *outputs_[output]; };
    for (const GradientSlot& slot : capture_.gradients) {
      if (slot.is_written) leaf_of(slot, arguments).gradient = output_or_nothing(slot.output);
    }
    for (const auto& [flag, value] : capture_.settings) *flag = value;
    for (const int output : capture_.results) results.push_back(output_or_nothing(output));
  }

  std::size_t result_count() const { return capture_.results.size(); }
  Executable& executable() const { return *executable_; }

 private:
  void receive(std::size_t input, InputSource& source) {
    if (source.storage.use_count() != 1) {
      visitors_.emplace_back(input, source, device_);
      return;
    }
    // Nothing else holds it, so it moves for good.
    const auto moved = std::make_shared<Storage>(device_, source.storage->bytes);
    copy_bytes(*device_.backend(), moved->data, *source.device.backend(), source.storage->data, moved->bytes);
    source.storage = moved;
  }

  void run_with_visitors() {
    local_bindings_ = bindings_;
    for (const Visitor& visitor : visitors_) visitor.arrive(local_bindings_, bindings_);
    device_.backend()->run(*executable_, local_bindings_);
    for (const Visitor& visitor : visitors_) visitor.leave(bindings_);
  }

  /// When the function's variable is given another tensor, as by `x = x + 1`, the captured one goes away. Holding it
  /// weakly lets the next call notice, and capture again. Only what nothing else holds is kept alive here.
  void let_go_of_tensors() {
    for (const auto& [state, is_leaf] : std::exchange(capture_.leaves, {}))
      leaves_.push_back({state, state.get(), is_leaf});
    const auto hold = [&](std::shared_ptr<void> held) {
      if (held.use_count() == 1) kept_.push_back(held);
      if (held) outside_.emplace_back(held);
    };
    for (GradientSlot& slot : capture_.gradients) hold(std::move(slot.leaf));
    for (InputSource& source : capture_.inputs) hold(std::move(source.storage));
  }

  TensorState& leaf_of(const GradientSlot& slot, std::span<const Tensor> arguments) const {
    return slot.argument < 0 ? *slot_leaves_[&slot - capture_.gradients.data()] : arguments[slot.argument].state();
  }

  /// The program takes its inputs to be separate, which matters where it writes one.
  void require_separate(std::size_t number, std::span<const Tensor> arguments) const {
    const Storage* storage = arguments[number].state().storage.get();
    const auto shares = [&](const Tensor& other) { return other.state().storage.get() == storage; };
    const bool clashes = capture_.inputs[number].is_written ? std::ranges::count(referred_, storage) > 0 ||
                                                                  std::ranges::count_if(arguments, shares) > 1
                                                            : std::ranges::count(written_, storage) > 0;
    if (clashes) {
      fail(
          "compile: argument {} shares its elements with another tensor that the function uses, and the function "
          "assigns to one of them: pass a clone",
          number + 1);
    }
  }

  Capture capture_;
  Device device_;
  std::unique_ptr<Executable> executable_;
  std::vector<Tracking> tracking_;
  bool gradients_were_enabled_;
  std::vector<std::shared_ptr<void>> kept_;
  /// These keep watch over what the lists after them point to.
  std::vector<std::weak_ptr<void>> outside_;
  std::vector<Storage*> referred_, written_;
  /// Those of `referred_` that the executable keeps something of, each with its version then.
  std::vector<std::pair<const Storage*, std::uint64_t>> prepared_;
  std::vector<TensorState*> slot_leaves_;
  std::vector<WatchedTensor> leaves_;
  std::vector<std::weak_ptr<const SpareTensor>> results_of_others_;
  std::vector<std::byte*> bindings_, local_bindings_;
  std::vector<Visitor> visitors_;
  std::vector<OutputTensors> spares_;
  std::vector<const Tensor*> outputs_;
};

}  // namespace

class CompiledFunction::Replays {
 public:
  explicit Replays(Body body) : body_(std::move(body)) {}
  ~Replays() {
    results_.clear();
    list_spares();
  }
  Replays(const Replays&) = delete;
  Replays& operator=(const Replays&) = delete;

  std::span<const Tensor> call(std::span<const Tensor> arguments) {
    if (is_capturing()) {
      // Inside another capture, the body becomes part of that one.
      results_ = body_(arguments);
      list_spares();
      return results_;
    }
    Replay& replay = replay_for(arguments);
    // The last results stay until the run is over if they are its arguments. Otherwise their memory can serve again,
    // which may still be in the cache.
    const auto is_argument = [&](const Tensor& result) { return &result == arguments.data(); };
    if (std::ranges::none_of(results_, is_argument)) {
      results_.clear();
      list_spares();
    }
    next_results_.clear();
    replay.run(arguments, next_results_);
    std::swap(results_, next_results_);
    next_results_.clear();
    next_results_.reserve(replay.result_count());
    list_spares();
    return results_;
  }

 private:
  void list_spares() {
    for (const auto& spare : listed_) --spare->listings;
    listed_.clear();
    for (const Tensor& result : results_) {
      if (!result.defined()) continue;
      auto spare = spare_behind(*result.state().storage);
      if (spare && spare->is(result)) ++listed_.emplace_back(std::move(spare))->listings;
    }
  }

  Replay& replay_for(std::span<const Tensor> arguments) {
    const auto found = std::ranges::find_if(replays_, [&](const Replay& replay) { return replay.suits(arguments); });
    if (found != replays_.begin()) limit_prepared_bytes();
    if (found != replays_.end()) {
      replays_.splice(replays_.begin(), replays_, found);
      return replays_.front();
    }
    replays_.remove_if([](const Replay& replay) { return replay.is_out_of_date(); });
    if (replays_.size() == most_replays) replays_.pop_back();
    return replays_.emplace_front(capture(arguments), arguments);
  }

  void limit_prepared_bytes() {
    std::size_t total = 0;
    for (const Replay& replay : replays_) {
      total += replay.executable().prepared_bytes();
      if (total > most_prepared_bytes) replay.executable().forget_prepared();
    }
  }

  Capture capture(std::span<const Tensor> arguments) const {
    Trace trace(Trace::Purpose::replay);
    std::vector<Tensor> stand_ins;
    for (const Tensor& argument : arguments) stand_ins.push_back(trace.add_argument(argument));
    return trace.finish(body_(stand_ins));
  }

  Body body_;
  /// The one used last comes first.
  std::list<Replay> replays_;
  std::vector<Tensor> results_, next_results_;
  /// The spares behind `results_`, which last as long, even if their replay does not.
  std::vector<std::shared_ptr<const SpareTensor>> listed_;
};

CompiledFunction::CompiledFunction(Body body) : replays_(std::make_unique<Replays>(std::move(body))) {}
CompiledFunction::CompiledFunction(CompiledFunction&&) noexcept = default;
CompiledFunction& CompiledFunction::operator=(CompiledFunction&&) noexcept = default;
CompiledFunction::~CompiledFunction() = default;

std::span<const Tensor> CompiledFunction::operator()(std::span<const Tensor> arguments) const {
  return replays_->call(arguments);
}

}  // namespace weft
