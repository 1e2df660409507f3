#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

// Each system has a file of its own behind these: system_linux.cpp and system_windows.cpp.

namespace weft {

/// The cores that this process may run on, or fewer if its container's quota pays for fewer. At least 1.
int usable_cores();

/// The tightest CPU quota, in cores, of the process's control groups and their ancestors (versions 1 and 2).
/// `root` holds `proc` and `sys`. Only Linux has this.
std::optional<double> core_quota(const std::filesystem::path& root);

/// The core that the calling thread is on, or −1.
int current_core();
/// Moves the calling thread to an allowed core that is not among `taken`, if there is one. It stays free to move on.
void move_to_another_core(std::span<const int> taken);

/// Asks for large pages behind this page-aligned memory, which spare the processor's address cache.
void prefer_large_pages(void* address, std::size_t bytes);

/// Gives the system back the whole pages among these bytes, which the heap would keep. Their contents are lost.
void discard_pages(std::span<std::byte> bytes);

struct HostMemory {
  std::size_t total = 0, available = 0;
};
HostMemory host_memory();

/// A variable's value in UTF-8. Empty if it is not set.
std::string environment_variable(const char* name);

/// This user's folder for what Weft can make again. Empty if there is none.
std::filesystem::path cache_folder();

/// A shared library that is found at run time. It is never unloaded, because drivers leave threads running in theirs.
class SharedLibrary {
 public:
  /// The first of these files that loads, by the system's own search.
  explicit SharedLibrary(const std::vector<std::string>& files);
  /// The program itself, with all that it is linked to or was started with.
  static SharedLibrary of_program() { return SharedLibrary({""}); }

  bool has(const char* function) const;
  explicit operator bool() const { return handle_ != nullptr; }
  /// Points `function` at the one with this name. Throws if there is none.
  template <class Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }
  /// The folder that it was loaded from, given one of its functions.
  std::filesystem::path folder(const char* function) const;

 private:
  void* address_of(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace weft
