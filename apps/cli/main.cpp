#include <new>

#include "cli/options/command_line.h"
#include "cli/output.h"
#include "cli/process.h"
#include "core/fail.h"

int main(int count, char** words) {
  try {
    weft::cli::prepare_streams();
    return weft::cli::run_command_line(weft::cli::words_of_command(count, words));
  } catch (const std::bad_alloc&) {
    weft::cli::tell("weft: out of memory: try a smaller --batch, network or data set\n");
  } catch (const std::exception& error) {
    weft::cli::tell(fmt::format("weft: {}\n", error.what()));
  }
  return weft::cli::failed;
}
