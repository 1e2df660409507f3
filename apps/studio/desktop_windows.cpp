#include "core/win32.h"
#include "studio/desktop.h"

namespace weft::studio {

// Only its own user and administrators can read a program's arguments, while a file is as open as its folder.
void open_browser(const std::string& address, std::optional<ScratchFolder>& /*folder*/) {
  const std::wstring wide(address.begin(), address.end());
  const auto result =
      reinterpret_cast<INT_PTR>(ShellExecuteW(nullptr, L"open", wide.c_str(), nullptr, nullptr, SW_SHOWNORMAL));
  // The numbers up to this are errors.
  if (result <= 32) fail("Windows has none for such addresses (error {})", result);
}

}  // namespace weft::studio
