#include <csignal>
#include <thread>

#include "cli/commands.h"
#include "cli/output.h"
#include "studio/desktop.h"
#include "studio/folder.h"
#include "studio/routes.h"
#include "studio/server.h"
#include "studio/studio.h"

namespace weft::studio {
namespace {

std::atomic<bool> is_ending = false;

/// A second signal ends the program at once.
void ask_to_end(int signal) {
  is_ending = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace
}  // namespace weft::studio

void weft::cli::run_studio(const Arguments& arguments) {
  using namespace weft::studio;
  const FolderLock lock = take_folder();
  Studio studio(arguments.device_options);
  if (!arguments.file.empty()) {
    studio.first_document = open_document(studio, Fields(Json{{"path", arguments.file}}))["id"];
  }
  const Server server(studio, arguments.port);
  std::signal(SIGINT, ask_to_end);
  std::signal(SIGTERM, ask_to_end);
  print(server.address() + '\n');
  tell(fmt::format("The studio is at that address, with the files in {}. Ctrl+C ends it.\n",
                   fs::current_path().string()));
  std::optional<ScratchFolder> launch_folder;
  try {
    if (!arguments.no_browser) open_browser(server.address(), launch_folder);
  } catch (const Error& error) {
    tell(fmt::format("No browser was opened: {}\n", error.what()));
  }
  while (!is_ending) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  studio.tickets.cancel_all();
}
