#include "core/memory_pool.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "core/fail.h"
#include "core/limits.h"
#include "core/system.h"

// AddressSanitizer is told which bytes of a block are in use. Without it, the header's macros do nothing.
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes)
#endif

namespace weft {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t large_page = std::size_t{2} << 20;
constexpr std::size_t most_kept_bytes = std::size_t{1} << 30;
// Eight classes for each power of two waste at most an eighth of a block.
constexpr std::size_t classes_per_doubling = 8;

std::size_t class_of(std::size_t bytes) {
  const std::size_t last = std::max(bytes, cache_line) - 1;
  const std::size_t shift = std::bit_width(last / classes_per_doubling) - 1;
  return shift * classes_per_doubling + (last >> shift) % classes_per_doubling;
}

std::size_t capacity_of(std::size_t size_class) {
  return (classes_per_doubling + size_class % classes_per_doubling + 1) << (size_class / classes_per_doubling);
}

std::align_val_t alignment_for(std::size_t capacity) {
  return std::align_val_t{capacity >= large_page ? large_page : cache_line};
}

std::byte* pop(std::byte*& list) { return std::exchange(list, *reinterpret_cast<std::byte**>(list)); }

}  // namespace

std::size_t MemoryPool::capacity_for(std::size_t bytes) { return capacity_of(class_of(bytes)); }

MemoryPool::~MemoryPool() { free_kept_blocks(); }

std::byte* MemoryPool::allocate(std::size_t bytes) {
  const std::size_t size_class = class_of(bytes);
  const std::size_t capacity = capacity_of(size_class);
  const std::scoped_lock lock(mutex_);
  std::byte* block = nullptr;
  if (kept_[size_class] != nullptr) {
    block = pop(kept_[size_class]);
    kept_bytes_ -= capacity;
  } else {
    // Blocks of sizes that are no longer asked for must not pile up.
    if (kept_bytes_ > peak_bytes_) free_kept_blocks();
    if (fits_in_memory(bytes))
      block = static_cast<std::byte*>(::operator new(capacity, alignment_for(capacity), std::nothrow));
    if (block == nullptr) {
      free_kept_blocks();
      throw OutOfMemoryError(fmt::format("out of memory: cannot allocate {:.1f} MB more, with {:.1f} MB in use",
                                         static_cast<double>(bytes) / 1e6, static_cast<double>(used_bytes_) / 1e6),
                             bytes, 0);
    }
    if (capacity >= large_page) prefer_large_pages(block, capacity);
  }
  ASAN_POISON_MEMORY_REGION(block, capacity);
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  used_bytes_ += capacity;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return block;
}

void MemoryPool::release(std::byte* block, std::size_t bytes) noexcept {
  const std::size_t size_class = class_of(bytes);
  const std::size_t capacity = capacity_of(size_class);
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= capacity;
  if (kept_bytes_ + capacity > most_kept_bytes) {
    ::operator delete(block, alignment_for(capacity));
    return;
  }
  ASAN_POISON_MEMORY_REGION(block, capacity);
  ASAN_UNPOISON_MEMORY_REGION(block, sizeof block);
  new (block) std::byte*(std::exchange(kept_[size_class], block));
  kept_bytes_ += capacity;
}

void MemoryPool::free_kept_blocks() noexcept {
  for (std::size_t size_class = 0; size_class < kept_.size(); ++size_class) {
    while (kept_[size_class] != nullptr) {
      ::operator delete(pop(kept_[size_class]), alignment_for(capacity_of(size_class)));
    }
  }
  kept_bytes_ = 0;
}

}  // namespace weft
