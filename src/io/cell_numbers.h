#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "weft/dtype.h"

// The text of one cell as a number, whatever the locale.
namespace weft {

inline constexpr std::array<char, 2> decimal_marks{'.', ','};

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The number as C writes it, such as "-1234.5e3", "inf" or "nan", if the cell is one with this decimal mark. The other
/// mark, a space or an apostrophe may group its thousands. "true" and "false" are 1 and 0.
std::optional<std::string> plain_number(std::string_view cell, char decimal_mark);

/// Stores a plain number as one element. Gives false if it is out of range, or is not whole and the type is.
bool store_number(std::string_view plain, DType type, std::byte* element);

}  // namespace weft
