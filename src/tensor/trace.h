#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tensor/batch_share.h"
#include "tensor/state.h"

namespace weft {

/// A leaf outside a capture whose gradient the capture reads or sets.
struct GradientSlot {
  /// The leaf, or if that is null, the argument with this number.
  std::shared_ptr<TensorState> leaf;
  int argument = -1;
  /// Whether the gradient from before the call was looked at; the input that it is, if there was one.
  bool is_read = false;
  int input = -1;
  /// Whether the call sets it; the output that it becomes, unless it is cleared.
  bool is_written = false;
  int output = -1;
};

/// Where one of a captured program's inputs comes from.
struct InputSource {
  /// Its shape, strides and type, and for a tensor that the function refers to, its place.
  Layout layout;
  DType type;
  Device device;
  /// Null for an argument or a gradient.
  std::shared_ptr<Storage> storage;
  bool is_written = false;
};

/// A captured function, with all that its program assumes of the world outside.
struct Capture {
  ir::Program program;
  std::optional<Device> device;
  /// The arguments come first.
  std::vector<InputSource> inputs;
  std::vector<GradientSlot> gradients;
  /// Flags with the values that the function found in them, and with those that it gave them.
  std::vector<std::pair<std::shared_ptr<bool>, bool>> switches, settings;
  /// Tensors, and whether each was a leaf.
  std::vector<std::pair<std::shared_ptr<TensorState>, bool>> leaves;
  /// For each of the function's results, its output, or −1 if it is undefined.
  std::vector<int> results;
  /// The copies that stand for their operands' sums over the ranks, in order, and what takes those sums.
  std::vector<ir::NodeId> sums;
  RankSum sum;
};

/// While one lives, the calling thread's primitives are recorded instead of run.
class Trace {
 public:
  enum class Purpose : std::uint8_t { replay, shapes };

  explicit Trace(Purpose purpose);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  static Trace* current();
  /// Throws if there is a current one, and it cannot take so many more.
  static void require_room(Index primitives);

  /// The stand-in for the next argument.
  Tensor add_argument(const Tensor& argument);
  Tensor placeholder(const Shape& shape, DType type);
  Tensor record(const ir::Primitive& primitive, std::span<const Tensor> operands, const Shape& shape, DType type);
  /// The program runs on the first GPU that is named here, or else on the first device.
  void prefer(const Device& device);
  double operations() const;
  ir::NodeId node_count() const { return capture_.program.size(); }
  /// As `CheckedGraph::Node::flops`, of the nodes from number `first` on.
  double flops_from(ir::NodeId first) const;
  void assign(const Tensor& destination, const Tensor& values);
  Tensor sum_over_ranks(const Tensor& x, const RankSum& sum);

  Tensor gradient_of(const std::shared_ptr<TensorState>& leaf);
  void set_gradient(const std::shared_ptr<TensorState>& leaf, const Tensor& gradient);
  /// The capture holds only while this flag, or this tensor's being a leaf, stays as it is.
  void watch(const std::shared_ptr<bool>& flag);
  void watch(const std::shared_ptr<TensorState>& state);
  /// Every replay gives the flag this value too.
  void set(const std::shared_ptr<bool>& flag, bool value);

  /// Marks memory as made during this capture.
  void adopt(Storage& storage) const { storage.trace = number_; }
  bool refers_to(const Storage& storage) const { return inputs_by_storage_.contains(&storage); }
  /// Whether an operator has been given a tensor that was not made during this capture.
  bool has_met_outsider() const { return has_met_outsider_; }
  /// Whether the host may use this memory now, without making a replay go wrong.
  bool allows_access(const Storage& storage) const;

  /// A tensor's values, on the host, if every replay would give it the same ones. Otherwise an undefined tensor.
  Tensor fixed_values(const Tensor& tensor);

  Capture finish(std::vector<Tensor> results);

 private:
  /// From its operands' entries in `fixed_`.
  Tensor fixed_value_of(ir::NodeId id);
  ir::NodeId node_of(const Tensor& tensor);
  Tensor tensor_of(ir::NodeId node);
  int add_input(const TensorState& state, std::shared_ptr<Storage> storage);
  int input_of(const TensorState& state);
  /// The slot of a leaf from outside, or −1 for one that belongs to the capture.
  int slot_of(const std::shared_ptr<TensorState>& leaf);

  Purpose purpose_;
  std::uint64_t number_;
  Trace* outer_;
  bool has_met_outsider_ = false;
  Capture capture_;
  /// For each input, its own node and the one that holds its value by now.
  std::vector<ir::NodeId> input_nodes_, input_values_;
  std::unordered_multimap<const Storage*, int> inputs_by_storage_;
  std::vector<Tensor> arguments_, stand_ins_;
  std::unordered_map<const TensorState*, int> slots_by_leaf_;
  std::vector<Tensor> slot_values_;
  std::unordered_set<const void*> watched_;
  /// The nodes that `fixed_values` has looked at, and the placeholders.
  std::unordered_map<ir::NodeId, Tensor> fixed_;
};

/// While one lives, the calling thread's primitives run at once, even inside a capture.
class PausedTrace {
 public:
  PausedTrace();
  ~PausedTrace();
  PausedTrace(const PausedTrace&) = delete;
  PausedTrace& operator=(const PausedTrace&) = delete;

 private:
  Trace* paused_;
};

/// Throws if a tensor is a stand-in with no values.
void require_values(const TensorState& state);

}  // namespace weft
