#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <memory>

#include "cli/process.h"
#include "core/fail.h"
#include "core/win32.h"

namespace weft::cli {

void prepare_streams() {
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
  // The console outlives the program, and so would its code page.
  static const UINT code_page = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8)) std::atexit([] { SetConsoleOutputCP(code_page); });
}

// Windows limits only the memory that is used.
void prepare_heap() {}

// `main`'s own arguments have lost every letter outside the system's code page.
std::vector<std::string> words_of_command(int count, char** /*words*/) {
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> wide(CommandLineToArgvW(GetCommandLineW(), &count), LocalFree);
  if (!wide) fail("cannot read the command line");
  std::vector<std::string> words;
  for (int word = 1; word < count; ++word) words.push_back(to_utf8(wide.get()[word]));
  // As after a double click.
  if (words.empty()) words.emplace_back("studio");
  return words;
}

bool tells_to_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;
}

}  // namespace weft::cli
