#pragma once

#include "core/memory_pool.h"

namespace weft::cpu {

/// A block that grows on demand. All of a device's plans work in one, since they run one at a time.
class Arena {
 public:
  explicit Arena(MemoryPool& memory) : memory_(memory) {}
  ~Arena() { release(); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  std::byte* reserve(std::size_t bytes) {
    if (bytes > size_) {
      release();
      data_ = memory_.allocate(bytes);
      size_ = bytes;
    }
    return data_;
  }

  void release() {
    if (size_ > 0) memory_.release(data_, size_);
    size_ = 0;
  }

  std::size_t size() const { return size_; }
  MemoryPool& pool() const { return memory_; }

 private:
  MemoryPool& memory_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace weft::cpu
