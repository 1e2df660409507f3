#pragma once

#include <algorithm>
#include <cstddef>

#include "weft/shape.h"

namespace weft::cpu {

constexpr Index cache_line = 64;

/// Asks for a cache line to write to. Stores finish in order, so without this each one to a line that is far away
/// waits for it alone. The address need not exist.
inline void claim_line(const void* address) {
#ifdef __x86_64__
  // The built-in gives a plain prefetch unless the whole file is compiled for newer processors.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

inline void claim_lines(std::byte* start, Index bytes) {
  for (Index at = 0; at < bytes; at += cache_line) claim_line(start + at);
  claim_line(start + bytes - 1);
}

/// Runs of bytes that will soon be read, to be fetched a few at a time between other work.
struct Upcoming {
  const std::byte* start = nullptr;
  Index runs = 0, stride = 0, bytes = 0;

  void fetch(Index count) {
    for (count = std::min(count, runs), runs -= count; count > 0; --count, start += stride) {
      for (Index at = 0; at < bytes; at += cache_line) __builtin_prefetch(start + at, 0, 2);
    }
  }
};

/// Takes lines away from the core that wrote them, by a write that changes nothing. Had they only been read, that core
/// would have to call the copies back before its next writes, which between two dies is ten times slower than fetching
/// the lines. Nobody may be changing them meanwhile.
inline void take_lines([[maybe_unused]] std::byte* start, [[maybe_unused]] Index bytes) {
#ifdef __x86_64__
  for (Index at = 0; at < bytes; at += cache_line) asm volatile("orb $0, %0" : "+m"(start[at]));
#endif
}

}  // namespace weft::cpu
