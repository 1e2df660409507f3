#pragma once

#include <optional>
#include <string>

#include "studio/folder.h"

namespace weft::studio {

/// Shows an address in the user's browser, where there is a desktop, without letting other users see it. It may make
/// `folder`, which must last while the browser starts.
void open_browser(const std::string& address, std::optional<ScratchFolder>& folder);

}  // namespace weft::studio
