#include <cstdio>
#include <cstdlib>
#include <limits>
#include <new>

#include "target.h"

// The linker's --wrap sends `new` here, and AddressSanitizer's own still does the work.
namespace weft::fuzz {
namespace {

std::size_t refused_bytes = std::numeric_limits<std::size_t>::max();
std::size_t finding_bytes = std::numeric_limits<std::size_t>::max();

}  // namespace

void limit_allocations(std::size_t refused, std::size_t finding) {
  refused_bytes = refused;
  finding_bytes = finding;
}

void* real_new(std::size_t bytes) __asm__("__real__Znwm");
void* limited_new(std::size_t bytes) __asm__("__wrap__Znwm");
void* real_block(std::size_t bytes, std::align_val_t alignment,
                 const std::nothrow_t& tag) __asm__("__real__ZnwmSt11align_val_tRKSt9nothrow_t");
void* limited_block(std::size_t bytes, std::align_val_t alignment,
                    const std::nothrow_t& tag) __asm__("__wrap__ZnwmSt11align_val_tRKSt9nothrow_t");

void* limited_new(std::size_t bytes) {
  if (bytes > finding_bytes) {
    std::fprintf(stderr, "The input asked for %zu bytes at once\n", bytes);
    std::abort();
  }
  if (bytes > refused_bytes) throw std::bad_alloc();
  return real_new(bytes);
}

/// A tensor's memory. A network may ask for much of it, but a file may not.
void* limited_block(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& tag) {
  if (bytes <= refused_bytes) return real_block(bytes, alignment, tag);
  return refused_bytes == finding_bytes ? limited_new(bytes) : nullptr;
}

}  // namespace weft::fuzz
