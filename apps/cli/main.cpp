#include <cstdlib>
#include <exception>
#include <new>

#include "cli/options/command_line.h"
#include "cli/output.h"
#include "cli/process.h"
#include "core/fail.h"

namespace {

constexpr const char* out_of_memory = "weft: out of memory: try a smaller --batch, network or data set\n";

/// The JSON library allocates in a destructor, where running out of memory cannot be caught.
[[noreturn]] void end_on_uncaught_error() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    weft::cli::tell(out_of_memory);
    std::_Exit(weft::cli::failed);
  } catch (const std::exception& error) {
    weft::cli::tell(fmt::format("weft: {}\n", error.what()));
  }
  std::abort();
}

}  // namespace

int main(int count, char** words) {
  std::set_terminate(end_on_uncaught_error);
  try {
    weft::cli::prepare_streams();
    weft::cli::prepare_heap();
    return weft::cli::run_command_line(weft::cli::words_of_command(count, words));
  } catch (const std::bad_alloc&) {
    weft::cli::tell(out_of_memory);
  } catch (const std::exception& error) {
    weft::cli::tell(fmt::format("weft: {}\n", error.what()));
  }
  return weft::cli::failed;
}
