#include "weft/dtype.h"

#include <algorithm>
#include <array>

#include "core/element.h"

namespace weft {
namespace {

constexpr std::array<std::string_view, 12> names{"bool",  "uint8",  "int8",  "uint16",  "int16",   "uint32",
                                                 "int32", "uint64", "int64", "float16", "float32", "float64"};

bool is_signed_integer(DType type) {
  return type == DType::int8 || type == DType::int16 || type == DType::int32 || type == DType::int64;
}

}  // namespace

std::size_t size_of(DType type) {
  return with_element_type(type, []<class T>(T /*element*/) { return sizeof(T); });
}

std::string_view name_of(DType type) { return names[static_cast<std::size_t>(type)]; }

std::optional<DType> dtype_named(std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<DType>(found - names.begin());
}

DType promote(DType first, DType second) {
  const DType low = std::min(first, second);
  const DType high = std::max(first, second);
  if (!is_integer(low) || !is_integer(high) || is_signed_integer(low) == is_signed_integer(high)) return high;
  // One is signed and one is not: the result must hold the unsigned one's whole range, and a sign.
  const DType without_sign = is_signed_integer(low) ? high : low;
  const std::size_t bytes = std::max(2 * size_of(without_sign), size_of(high));
  if (bytes == 2) return DType::int16;
  return bytes == 4 ? DType::int32 : DType::int64;
}

}  // namespace weft
