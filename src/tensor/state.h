#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "ir/program.h"
#include "weft/tensor.h"

namespace weft {

struct History;

/// The elements behind a tensor and its views: device memory, or while capturing, a node of a program.
struct Storage {
  Storage(Device owner, std::size_t size);
  Storage(Device owner, std::uint64_t capture, ir::NodeId value)
      : device(std::move(owner)), is_on_host(device.is_host()), trace(capture), node(value) {}
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  bool is_symbolic() const { return data == nullptr; }
  /// All CPU devices share the host's memory.
  bool is_reachable_from(const Device& other) const { return device == other || (is_on_host && other.is_host()); }

  Device device;
  bool is_on_host;
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  /// Counts changes in place, so that whoever kept the old elements can tell.
  std::uint64_t version = 0;
  /// Its user has been given its address to write to, so it may change without a new version.
  bool is_lent = false;
  /// Its tensor has moved on to other storage, so a compiled function that refers to this one is out of date.
  bool is_retired = false;
  /// If it is a compiled function's result, the tensor that the function keeps to use it again.
  std::weak_ptr<const Tensor> spare;
  /// A compiled function refers to it, so it is never used again as another result.
  std::atomic<bool> is_referred_to = false;
  /// The capture that it was made in, or 0.
  std::uint64_t trace = 0;
  ir::NodeId node = -1;
};

/// A view taken while capturing: a node of its own, which holds as long as its storage does not change.
struct SymbolicView {
  std::uint64_t trace = 0;
  ir::NodeId node = -1;
  std::uint64_t version = 0;
};

/// What the copies of one `Tensor` handle share.
struct TensorState {
  TensorState(std::shared_ptr<Storage> elements, const Layout& arrangement, DType element_type)
      : storage(std::move(elements)), layout(arrangement), type(element_type) {}

  bool is_symbolic() const { return view.node >= 0 || storage->is_symbolic(); }
  std::byte* data() const { return storage->data + layout.offset * static_cast<Index>(size_of(type)); }

  std::shared_ptr<Storage> storage;
  Layout layout;
  DType type;
  SymbolicView view;

  /// How it was computed from tensors that track gradients.
  std::shared_ptr<History> history;
  bool is_leaf = false;
  Tensor gradient;
  std::string_view note;
};

/// A row-major tensor in new memory, even while capturing.
Tensor allocate_tensor(const Device& device, const Shape& shape, DType type);

}  // namespace weft
