#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/io/table.h"

namespace weft::cli {

/// One way in which tables are written differently, as the command line and the studio name it.
struct FormatOption {
  std::string name;
  std::string help;
  std::vector<std::string> words;
  /// Takes one of the words, or a separator or a decimal mark as itself. Throws on any other.
  std::function<void(TableOptions& format, const std::string& word)> choose;
};

const std::vector<FormatOption>& format_options();

}  // namespace weft::cli
