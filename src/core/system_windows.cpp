#ifdef __MINGW32__
#include <cxxabi.h>
#endif

#include <algorithm>
#include <bit>
#include <memory>
#include <sstream>
#include <thread>

#include "core/fail.h"
#include "core/global_symbols.h"
#include "core/system.h"
#include "core/win32.h"

namespace weft {
namespace {

constexpr std::size_t page_bytes = 4096;

#ifdef __MINGW32__
/// Runs before any other code of the program or DLL.
[[gnu::constructor(101)]] void mend_thread_local_storage() {
  // MinGW takes slots of it at each load and never gives them back, so a host that keeps loading and unloading a DLL
  // would run out. This one stays loaded.
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(&mend_thread_local_storage), &own);
  // A thread's clean-ups run in the order of their first use. Destructors must come before their objects are freed.
  __cxxabiv1::__cxa_thread_atexit([](void*) {}, nullptr, nullptr);
}
#endif

/// One bit for each core of the process's group of up to 64. None if it has threads in several groups.
DWORD_PTR allowed_cores() {
  DWORD_PTR of_process = 0;
  DWORD_PTR of_system = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &of_process, &of_system);
  return of_process;
}

/// Looks beside the program, in the system's folder and along PATH, but never in the current folder, whose files may
/// have come from anywhere.
HMODULE load_module(std::filesystem::path file) {
  if (file.empty()) return GetModuleHandleW(nullptr);
  if (file.has_parent_path()) {
    return LoadLibraryExW(std::filesystem::absolute(file).make_preferred().c_str(), nullptr,
                          LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  }
  HMODULE module = LoadLibraryExW(file.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  std::istringstream folders(environment_variable("PATH"));
  for (std::string folder; module == nullptr && std::getline(folders, folder, ';');) {
    if (std::filesystem::path(folder).is_absolute()) module = load_module(folder / file);
  }
  return module;
}

void* symbol_in(void* module, const char* name) {
  return module == nullptr ? nullptr : reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(module), name));
}

}  // namespace

int usable_cores() {
  const int cores = std::popcount(allowed_cores());
  return std::max(cores > 0 ? cores : static_cast<int>(std::thread::hardware_concurrency()), 1);
}

int current_core() { return static_cast<int>(GetCurrentProcessorNumber()); }

void move_to_another_core(std::span<const int> taken) {
  DWORD_PTR others = allowed_cores();
  for (const int core : taken) {
    if (core >= 0) others &= ~(DWORD_PTR{1} << core);
  }
  if (others == 0) return;
  if (const DWORD_PTR before = SetThreadAffinityMask(GetCurrentThread(), others)) {
    SetThreadAffinityMask(GetCurrentThread(), before);
  }
}

// Large pages take a privilege that users lack.
void prefer_large_pages(void* /*address*/, std::size_t /*bytes*/) {}

void discard_pages(std::span<std::byte> bytes) {
  void* start = bytes.data();
  std::size_t room = bytes.size();
  if (std::align(page_bytes, page_bytes, start, room) == nullptr) return;
  VirtualAlloc(start, room / page_bytes * page_bytes, MEM_RESET, PAGE_READWRITE);
}

HostMemory host_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&status);
  return {.total = status.ullTotalPhys, .available = status.ullAvailPhys};
}

std::string environment_variable(const char* name) {
  const std::filesystem::path wide = name;
  return to_utf8(
      filled_text([&](wchar_t* text, DWORD size) { return GetEnvironmentVariableW(wide.c_str(), text, size); }));
}

std::filesystem::path cache_folder() {
  const std::filesystem::path local = environment_variable("LOCALAPPDATA");
  return local.is_absolute() ? local / "weft" : "";
}

SharedLibrary::SharedLibrary(const std::vector<std::string>& files) {
  // A damaged library would otherwise raise a dialogue box.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  for (auto file = files.begin(); handle_ == nullptr && file != files.end(); ++file) {
    file_ = *file;
    handle_ = load_module(*file);
  }
  SetThreadErrorMode(mode, nullptr);
}

// Each DLL names the one that its symbols come from.
void make_symbols_global(const char* /*file*/) {}

bool SharedLibrary::has(const char* function) const { return symbol_in(handle_, function) != nullptr; }

std::filesystem::path SharedLibrary::folder(const char* /*function*/) const {
  return file_of_module(static_cast<HMODULE>(handle_)).parent_path();
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = symbol_in(handle_, name);
  if (address == nullptr) fail("{} has no function {}: it may be too old", file_, name);
  return address;
}

}  // namespace weft
