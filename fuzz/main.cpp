#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>

#include "target.h"
#include "weft/device.h"
#include "weft/error.h"

// What libFuzzer calls. It ignores the options that start with two hyphens, which are ours:
// --target=NAME, and --seeds=FOLDER to write that target's seeds and end. Paths on the command line must be absolute.

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace weft::fuzz {
namespace {

namespace fs = std::filesystem;

Target chosen;
fs::path scratch;

std::string option(std::span<char*> words, std::string_view start) {
  const auto found = std::ranges::find_if(words, [&](std::string_view word) { return word.starts_with(start); });
  return found == words.end() ? "" : *found + start.size();
}

void choose_target(const std::string& name) {
  std::vector<Target> targets = file_targets();
  std::ranges::copy(network_targets(), std::back_inserter(targets));
  targets.push_back(studio_target());
  const auto found = std::ranges::find(targets, name, &Target::name);
  if (found != targets.end()) return static_cast<void>(chosen = *found);
  for (const Target& target : targets) std::cout << target.name << '\n';
  std::exit(name.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

void enter_scratch_folder() {
  std::string name = fs::temp_directory_path() / "weft-fuzz-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make a temporary folder");
  fs::current_path(scratch = name);
  std::atexit([] { fs::remove_all(scratch); });
}

void start(std::span<char*> words) {
  choose_target(option(words, "--target="));
  enter_scratch_folder();
  static const DeviceScope one_thread(Device::cpu(Threads::count(1)));
  if (const fs::path folder = option(words, "--seeds="); !folder.empty()) {
    for (int number = 0; const std::string& seed : chosen.seeds()) write_file(folder / std::to_string(number++), seed);
    std::exit(EXIT_SUCCESS);
  }
}

void run(const std::string& input) {
  // An input has at most 64 KiB, and deflate makes that 64 MiB. No table that an operator makes passes 2 GiB.
  constexpr std::size_t mebibyte = 1 << 20;
  chosen.is_proportionate ? limit_allocations(128 * mebibyte, 128 * mebibyte)
                          : limit_allocations(8 * mebibyte, 2048 * mebibyte);
  attempt([&] { chosen.run(input); });
  limit_allocations(SIZE_MAX, SIZE_MAX);
}

std::string mutated(const std::string& input, Dice dice) {
  if (!chosen.mutate || dice.one_in(8)) return mutate_bytes(input);
  try {
    return chosen.mutate(input, dice);
  } catch (const std::exception&) {
    return mutate_bytes(input);
  }
}

}  // namespace

fs::path write_file(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string read_bytes(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    // This is how bad input should end.
  } catch (const std::bad_alloc&) {
    // See `limit_allocations`.
  }
}

std::string mutate_bytes(std::string bytes) {
  constexpr std::size_t growth = 64;
  const std::size_t size = bytes.size();
  bytes.resize(size + growth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

}  // namespace weft::fuzz

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  weft::fuzz::start({*words, static_cast<std::size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weft::fuzz::run({data, data + size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  const std::string changed = weft::fuzz::mutated({data, data + size}, weft::fuzz::Dice(seed));
  return changed.copy(reinterpret_cast<char*>(data), most);
}
