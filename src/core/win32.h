#pragma once

#include <windows.h>

#include <filesystem>
#include <string>

// What the files for Windows share.

namespace weft {

/// The text from one of the many functions that fill a buffer and give its length, or at least the buffer's size when
/// it is too small. Empty if that fails.
template <class Fill>
std::wstring filled_text(Fill fill) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(2 * text.size())) {
    const DWORD length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return text.substr(0, length);
  }
}

inline std::string to_utf8(std::wstring_view text) { return std::filesystem::path(text).string(); }

/// Null stands for the running program.
inline std::filesystem::path file_of_module(HMODULE module) {
  return filled_text([&](wchar_t* text, DWORD size) { return GetModuleFileNameW(module, text, size); });
}

}  // namespace weft
