#include "backend/gpu/modules.h"

#include <cstdlib>
#include <fstream>

#include "core/system.h"

namespace weft::gpu {
namespace {

constexpr std::size_t most_loaded = 2048;

/// For people who want to read the kernels, and for the test that compiles them all for other chips.
void show(const std::string& source) {
  const std::filesystem::path folder = environment_variable("WEFT_PRINT_KERNELS");
  if (folder.empty()) return;
  std::filesystem::create_directories(folder);
  std::ofstream(folder / (digest_of(source) + ".c")) << source;
}

}  // namespace

Modules::Modules(Driver& driver) : driver_(driver), disk_(cache_folder().empty() ? "" : cache_folder() / "kernels") {}

std::shared_ptr<Module> Modules::of(const std::string& source) {
  if (const auto found = loaded_.find(source); found != loaded_.end()) return found->second;
  if (loaded_.size() >= most_loaded) loaded_.clear();
  show(source);
  return loaded_.emplace(source, load_or_compile(printer::prelude(driver_.adapter().dialect) + source)).first->second;
}

std::unique_ptr<Module> Modules::load_or_compile(const std::string& source) {
  const std::string key = driver_.adapter().compiler + '\n' + source + '\0';
  if (const std::optional<std::string> binary = disk_.find(key)) {
    if (std::unique_ptr<Module> module = driver_.load(*binary)) return module;
  }
  std::unique_ptr<Module> module = driver_.compile(source);
  if (const std::string binary = module->binary(); !binary.empty()) disk_.store(key, binary);
  return module;
}

}  // namespace weft::gpu
