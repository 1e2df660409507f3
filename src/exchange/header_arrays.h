#pragma once

#include <span>
#include <string>
#include <string_view>

#include "weft/dtype.h"

namespace weft::header {

/// The standard C++ type that holds these elements. A bool is a byte, and a float16 its bits.
std::string_view cpp_type(DType type);

/// Defines arrays with exactly the elements given.
class Arrays {
 public:
  /// Defines the function `name`, which gives the first element's address.
  void add(std::string_view name, DType type, std::span<const std::byte> bytes);
  const std::string& text() const { return text_; }

 private:
  void add_numbers(std::string_view name, DType type, std::span<const std::byte> bytes);
  void add_encoded(std::string_view name, DType type, std::span<const std::byte> bytes);

  std::string text_;
  bool has_decoder_ = false;
};

}  // namespace weft::header
