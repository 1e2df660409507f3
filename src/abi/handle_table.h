#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "core/fail.h"

namespace weft::abi {

/// The objects that a host knows by number. A handle is positive, and none is given out twice, so a stale or made-up
/// one finds nothing. Calls on one object take turns, and those on different objects share no lock.
///
/// It destroys no object when the library is unloaded, since joining workers there hangs the host.
template <class Object>
class HandleTable {
 public:
  static constexpr std::int64_t capacity = 4096;

  /// Keeps other threads from an object, and the object from being removed.
  class Turn {
   public:
    Turn(std::unique_lock<std::mutex> lock, Object* object) : lock_(std::move(lock)), object_(object) {}
    explicit operator bool() const { return object_ != nullptr; }
    Object& operator*() const { return *object_; }
    Object* operator->() const { return object_; }

   private:
    std::unique_lock<std::mutex> lock_;
    Object* object_;
  };

  std::int64_t add(std::unique_ptr<Object> object) {
    for (std::int64_t place = 0; place < capacity; ++place) {
      Slot& slot = slot_of(place);
      if (slot.is_taken.exchange(true)) continue;
      const std::scoped_lock lock(slot.turn);
      slot.object = object.release();
      return slot.handle = (++slot.uses * capacity) + place;
    }
    fail("{} contexts are open, which is the limit: close some", capacity);
  }

  /// Empty unless the handle is live.
  Turn find(std::int64_t handle) {
    Slot& slot = slot_of(handle);
    std::unique_lock lock(slot.turn);
    return {std::move(lock), slot.handle == handle ? slot.object : nullptr};
  }

  /// Waits for a call in progress. Null unless the handle was live.
  std::unique_ptr<Object> remove(std::int64_t handle) {
    Slot& slot = slot_of(handle);
    const std::scoped_lock lock(slot.turn);
    if (slot.handle != handle || slot.object == nullptr) return nullptr;
    slot.is_taken = false;
    return std::unique_ptr<Object>(std::exchange(slot.object, nullptr));
  }

 private:
  struct alignas(64) Slot {
    std::mutex turn;
    std::atomic<bool> is_taken{false};
    std::int64_t uses = 0, handle = 0;
    Object* object = nullptr;
  };

  Slot& slot_of(std::int64_t handle) { return slots_[static_cast<std::uint64_t>(handle) % capacity]; }

  std::array<Slot, capacity> slots_{};
};

}  // namespace weft::abi
