#include <malloc.h>
#include <sys/resource.h>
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

void prepare_heap() {
  // glibc reserves 64 MiB for each thread's own heap, up to eight for each core.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 2);
}

std::vector<std::string> words_of_command(int count, char** words) {
  return {words + std::min(count, 1), words + count};
}

bool tells_to_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace weft::cli
