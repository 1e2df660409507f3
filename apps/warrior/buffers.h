#pragma once

#include <cstddef>
#include <limits>
#include <unordered_map>

#include "warrior/refusal.h"
#include "weft/tensor.h"

namespace weft::warrior {

struct Buffer {
  Tensor elements;
  /// These repeat what the tensor knows, because a small layer has no time to ask it.
  std::byte* address;
  Index length;
};

/// The first elements of a buffer, which are known to be there, as a vector or a row-major matrix.
struct Array {
  static constexpr Index no_rows = -1;

  const Buffer* buffer;
  Index rows, columns;

  Shape shape() const { return rows == no_rows ? Shape{columns} : Shape{rows, columns}; }
};

/// A context's memory on its device. A handle is never given twice, so a stale one cannot reach a newer buffer.
class Buffers {
 public:
  Buffers(Device device, DType type);

  int create(int length);
  void free(int handle);
  void write(int handle, const double* values, int count);
  void read(int handle, double* values, int count) const;

  Index length(int handle) const { return find(handle).length; }
  Array vector(int handle, Index count) const { return {&holding(handle, 1, count), Array::no_rows, count}; }
  Array matrix(int handle, Index rows, Index columns) const { return {&holding(handle, rows, columns), rows, columns}; }
  /// An optimizer's settings, as an input, so that a plan serves every learning rate.
  Array rates(double first, double second, double third = 0);

 private:
  Buffer zeros(Index length) const;
  void upload(const Buffer& buffer, std::span<const double> values) const;

  const Buffer& find(int handle) const {
    const auto found = by_handle_.find(handle);
    require(found != by_handle_.end(), WARRIOR_BAD_HANDLE);
    return found->second;
  }

  const Buffer& holding(int handle, Index rows, Index columns) const {
    const Buffer& buffer = find(handle);
    constexpr Index most = std::numeric_limits<int>::max();
    require(rows >= 0 && rows <= most && columns >= 0 && columns <= most);
    require(rows * columns <= buffer.length, WARRIOR_SHORT_BUFFER);
    return buffer;
  }

  Device device_;
  DType type_;
  std::unordered_map<int, Buffer> by_handle_;
  int last_handle_ = 0;
  Buffer rates_;
};

}  // namespace weft::warrior
