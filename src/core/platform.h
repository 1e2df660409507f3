#pragma once

namespace weft {

/// For names and messages that differ. System calls go in files of their own, NAME_linux.cpp and NAME_windows.cpp.
#ifdef _WIN32
constexpr bool is_windows = true;
#else
constexpr bool is_windows = false;
#endif

}  // namespace weft
