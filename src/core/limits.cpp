#include "core/limits.h"

#include "core/fail.h"
#include "core/system.h"

namespace weft {

void require_at_most(std::size_t count, std::size_t most, const char* what) {
  if (count > most) fail("it is past the limit of {} {}", most, what);
}

void require_result_size(const Shape& shape, std::size_t element_bytes) {
  const std::uint64_t bytes = shape.elements() * element_bytes;
  if (bytes <= max_result_bytes) return;
  fail("its result {} would take {} GiB, past the limit of {} GiB", shape, bytes >> 30, max_result_bytes >> 30);
}

bool fits_in_memory(std::uint64_t bytes) {
  constexpr std::uint64_t worth_asking = std::uint64_t{256} << 20;
  if (bytes < worth_asking) return true;
  const std::size_t total = host_memory().total;
  return total == 0 || bytes <= total;
}

}  // namespace weft
