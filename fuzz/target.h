#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "dice.h"

namespace weft::fuzz {

/// One reader of untrusted input. It may throw an `Error`. Any other way out is a finding.
struct Target {
  std::string name;
  /// Runs in a scratch folder, which is the current one.
  std::function<void(const std::string& input)> run;
  std::function<std::vector<std::string>()> seeds;
  /// Changes an input and keeps it well formed. If it is absent or throws, libFuzzer changes bytes.
  std::function<std::string(const std::string& input, Dice& dice)> mutate{};
  /// Whether an input can only ask for memory in proportion to its size.
  bool is_proportionate = false;
};

std::vector<Target> file_targets();
std::vector<Target> network_targets();
Target studio_target();

/// Gives the path.
std::filesystem::path write_file(const std::filesystem::path& path, const std::string& bytes);
std::string read_bytes(const std::filesystem::path& path);
/// Goes on if `work` is refused, so that one input can reach several readers.
void attempt(const std::function<void()>& work);

/// A table with each kind of column, whose last is "price".
std::string sample_table();

/// libFuzzer's own changes, with its dictionary and the values that it saw compared.
std::string mutate_bytes(std::string bytes);
/// Also reaches the JSON that a text in it holds, and knows the catalogue's operators.
std::string mutate_json(const std::string& text, Dice& dice);
std::string mutate_protobuf(const std::string& message, Dice& dice);

/// Makes any larger request for memory fail, as it would on a small machine. Past `finding`, it is a finding.
void limit_allocations(std::size_t refused, std::size_t finding);

}  // namespace weft::fuzz
