#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/input_file.h"
#include "weft/io/array_file.h"
#include "weft/io/atomic_file.h"

namespace weft {

static_assert(std::endian::native == std::endian::little, "the writers store elements as they lie in memory");

constexpr std::uint64_t least_mapped_bytes = std::uint64_t{256} << 20;

/// An array as it lies in a file.
struct StoredArray : ArrayHeader {
  std::endian order = std::endian::little;
  bool column_major = false;
};

/// Each reads its format's header, and checks that the rest of the file has room for just the elements.
StoredArray read_npy_header(InputFile& file);
StoredArray read_idx_header(InputFile& file);

constexpr std::string_view npy_signature = "\x93NUMPY";
/// All that comes before the elements.
std::string npy_header_for(const Tensor& tensor);

/// Appends an axis that a header claims, which may be any number at all.
void add_axis(Shape& shape, std::uint64_t size);
std::uint64_t byte_count(const ArrayHeader& array);
/// "the float32 [2, 3] array", for messages.
std::string describe(const ArrayHeader& array);

/// Reads the elements that come next in the file, straight into their tensor.
Tensor read_elements(InputFile& file, const StoredArray& array);
/// The same for a file that ends with them. From `least_mapped_bytes` on they are mapped, so they may outgrow memory.
Tensor read_last_elements(InputFile& file, const StoredArray& array);

/// Writes the elements little-endian, in row-major order.
void write_elements(AtomicFile& file, const Tensor& tensor);
/// The low `width` bytes of a number, least significant first.
std::string little_endian(std::uint64_t number, int width);

}  // namespace weft
