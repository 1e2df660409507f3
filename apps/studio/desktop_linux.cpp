#include <cstdlib>

#include "studio/desktop.h"
#include "weft/io/atomic_file.h"

namespace weft::studio {

// Every user of the machine can read a program's arguments, so the token goes by way of a file that only this one can.
void open_browser(const std::string& address, std::optional<ScratchFolder>& folder) {
  if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr) return;
  const fs::path path = folder.emplace().path() / "open.html";
  AtomicFile page(path);
  page.write(fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0; url={}">)", address));
  page.commit();
  if (std::system(fmt::format("xdg-open {} >/dev/null 2>&1 &", path.string()).c_str()) != 0) fail("there is no shell");
}

}  // namespace weft::studio
