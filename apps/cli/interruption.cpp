#include "cli/interruption.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace weft::cli {
namespace {

std::atomic<std::time_t> first_heard{0};

void hear(int signal) {
  const std::time_t now = std::time(nullptr);
  if (first_heard == 0) first_heard = now;
  // One request often arrives twice, as when `timeout` signals the process and then its group.
  if (now - first_heard < 2) {
    // Windows forgets a handler each time that it calls it.
    std::signal(signal, hear);
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, hear);
}

bool is_interrupted() { return first_heard != 0; }

}  // namespace weft::cli
