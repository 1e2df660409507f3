#include "ops/names.h"
#include "core/text.h"

namespace weft {

std::string folded_name(std::string_view name) {
  std::string folded;
  for (const char letter : name) {
    if (letter != '_' && letter != ' ') folded += ascii_lower(letter);
  }
  return folded;
}

}  // namespace weft
