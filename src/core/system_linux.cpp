#include "core/system.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <locale>
#include <memory>
#include <string>
#include <thread>

#include "core/fail.h"
#include "core/global_symbols.h"

namespace weft {
namespace {

std::ifstream open_numbers(const std::filesystem::path& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

std::optional<double> quota_of_group(const std::filesystem::path& group) {
  // No quota reads "max" in version 2, and -1 in version 1.
  double quota = 0;
  double period = 0;
  if (!(open_numbers(group / "cpu.max") >> quota >> period)) {
    open_numbers(group / "cpu.cfs_quota_us") >> quota;
    open_numbers(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

}  // namespace

std::optional<double> core_quota(const std::filesystem::path& root) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "number:controllers:path", and version 2 lists no controllers.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    // A container may see its own group at the mount itself, so look all the way up.
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of_group(mount / group)) tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

int usable_cores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  // Rounded down: a worker that the quota stops holds up all the others at the next barrier.
  if (const auto quota = core_quota("/")) cores = static_cast<int>(std::min<double>(cores, std::floor(*quota)));
  return std::max(cores, 1);
}

int current_core() { return sched_getcpu(); }

void move_to_another_core(std::span<const int> taken) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  for (const int core : taken) {
    if (core >= 0) CPU_CLR(core, &others);
  }
  if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

void prefer_large_pages(void* address, std::size_t bytes) { madvise(address, bytes, MADV_HUGEPAGE); }

void discard_pages(std::span<std::byte> bytes) {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* start = bytes.data();
  std::size_t room = bytes.size();
  if (std::align(page, page, start, room) != nullptr) madvise(start, room / page * page, MADV_DONTNEED);
}

HostMemory host_memory() {
  HostMemory memory;
  std::ifstream file = open_numbers("/proc/meminfo");
  std::string name;
  for (std::size_t kibibytes = 0; file >> name >> kibibytes; file.ignore(std::numeric_limits<int>::max(), '\n')) {
    if (name == "MemTotal:") memory.total = kibibytes << 10;
    if (name == "MemAvailable:") memory.available = kibibytes << 10;
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) memory.total = std::min<rlim_t>(memory.total, limit.rlim_cur);
  memory.available = std::min(memory.available, memory.total);
  return memory;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path cache_folder() {
  const std::filesystem::path cache = environment_variable("XDG_CACHE_HOME");
  if (cache.is_absolute()) return cache / "weft";
  const std::filesystem::path home = environment_variable("HOME");
  return home.is_absolute() ? home / ".cache/weft" : "";
}

SharedLibrary::SharedLibrary(const std::vector<std::string>& files) {
  for (auto file = files.begin(); handle_ == nullptr && file != files.end(); ++file) {
    file_ = *file;
    handle_ = dlopen(file->empty() ? nullptr : file->c_str(), RTLD_NOW | RTLD_LOCAL);
  }
}

void make_symbols_global(const char* file) { dlopen(file, RTLD_NOW | RTLD_GLOBAL); }

bool SharedLibrary::has(const char* function) const {
  return handle_ != nullptr && dlsym(handle_, function) != nullptr;
}

std::filesystem::path SharedLibrary::folder(const char* function) const {
  Dl_info found{};
  return dladdr(address_of(function), &found) == 0 ? "" : std::filesystem::path(found.dli_fname).parent_path();
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
  if (address == nullptr) fail("{} has no function {}: it may be too old", file_, name);
  return address;
}

}  // namespace weft
