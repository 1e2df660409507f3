#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cli/process.h"

namespace weft::cli {

void prepare_streams() {
  // A closed pipe, or a file past its size limit, then fails a write like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::vector<std::string> words_of_command(int count, char** words) {
  return {words + std::min(count, 1), words + count};
}

bool tells_to_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace weft::cli
