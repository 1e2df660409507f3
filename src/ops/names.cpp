#include "ops/names.h"

namespace weft {

std::string folded_name(std::string_view name) {
  std::string folded;
  for (const char letter : name) {
    // Not std::tolower, which follows the locale.
    if (letter != '_' && letter != ' ')
      folded += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return folded;
}

}  // namespace weft
