#include "core/fail.h"
#include "exchange/header_names.h"
#include "exchange/header_text.h"
#include "exchange/join_graphs.h"
#include "exchange/project_names.h"
#include "exchange/project_parts.h"
#include "model/feeds.h"
#include "weft/io/raw.h"

namespace weft::project {
namespace {

constexpr std::string_view standalone_opening =
    R"(// Runs model.h once. Arrays are files of bare little-endian elements in row-major order, like Weft's .bin files.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "model.h"

namespace {

constexpr const char* usage = "Usage: @NAME@ [--input NAME=FILE.bin]... [--out NAME=FILE.bin]...";

using Files = std::map<std::string, std::string>;
/// Its elements are aligned for any type.
using Memory = std::vector<std::uint64_t>;

/// What the design's sources gave each input, from the project's folder.
const Files default_inputs{
)";

constexpr std::string_view standalone_code = R"(};

std::size_t bytes_of(const model::Port& port) { return port.size * port.element_bytes; }
Memory memory_for(const model::Port& port) { return Memory(bytes_of(port) / sizeof(std::uint64_t) + 1); }

Memory read_input(const model::Port& port, const std::string& path) {
  Memory memory = memory_for(port);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path + ": run the program in the project's folder");
  file.read(reinterpret_cast<char*>(memory.data()), static_cast<std::streamsize>(bytes_of(port)));
  if (!file || file.peek() != std::ifstream::traits_type::eof()) {
    throw std::runtime_error(path + " must hold " + std::to_string(port.size) + " elements of " + port.type);
  }
  return memory;
}

void write_output(const model::Port& port, const Memory& memory, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(memory.data()), static_cast<std::streamsize>(bytes_of(port)));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

template <class Element>
Element element(const Memory& memory, std::size_t place) {
  Element value;
  std::memcpy(&value, reinterpret_cast<const char*>(memory.data()) + place * sizeof value, sizeof value);
  return value;
}

double from_float16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 ? -size : size;
}

void print_element(const std::string& type, const Memory& memory, std::size_t place) {
  if (type == "float16") std::cout << from_float16(element<std::uint16_t>(memory, place));
  if (type == "float32") std::cout << element<float>(memory, place);
  if (type == "float64") std::cout << element<double>(memory, place);
  if (type == "bool" || type == "uint8") std::cout << +element<std::uint8_t>(memory, place);
  if (type == "uint16") std::cout << element<std::uint16_t>(memory, place);
  if (type == "uint32") std::cout << element<std::uint32_t>(memory, place);
  if (type == "uint64") std::cout << element<std::uint64_t>(memory, place);
  if (type == "int8") std::cout << +element<std::int8_t>(memory, place);
  if (type == "int16") std::cout << element<std::int16_t>(memory, place);
  if (type == "int32") std::cout << element<std::int32_t>(memory, place);
  if (type == "int64") std::cout << element<std::int64_t>(memory, place);
}

void print_output(const model::Port& port, const Memory& memory) {
  constexpr std::size_t most_shown = 16;
  std::cout << port.name << ": " << port.type << " [";
  for (std::size_t axis = 0; axis < port.rank; ++axis) std::cout << (axis > 0 ? ", " : "") << port.shape[axis];
  std::cout << "]\n";
  for (std::size_t place = 0; place < std::min(port.size, most_shown); ++place) {
    print_element(port.type, memory, place);
    std::cout << ' ';
  }
  std::cout << (port.size > most_shown ? "...\n" : "\n");
}

/// Takes NAME=FILE, or a file alone if there is one port.
template <class Ports>
void name_file(const std::string& text, const Ports& ports, Files& files) {
  for (const model::Port& port : ports) {
    const std::string start = std::string(port.name) + '=';
    const bool is_named = text.compare(0, start.size(), start) == 0;
    if (!is_named && ports.size() > 1) continue;
    files[port.name] = text.substr(is_named ? start.size() : 0);
    return;
  }
  throw std::runtime_error(text + " must start with a name from model.h and =");
}

void run(const std::vector<std::string>& words) {
  Files input_files = default_inputs;
  Files output_files;
  for (std::size_t at = 0; at < words.size(); at += 2) {
    if (at + 1 == words.size() || (words[at] != "--input" && words[at] != "--out")) throw std::runtime_error(usage);
    if (words[at] == "--input") name_file(words[at + 1], model::inputs, input_files);
    if (words[at] == "--out") name_file(words[at + 1], model::outputs, output_files);
  }
  for (const auto& output : output_files) {
    for (const auto& input : input_files) {
      std::error_code absent;
      if (std::filesystem::equivalent(output.second, input.second, absent)) {
        throw std::runtime_error("writing " + output.second + " would destroy an input");
      }
    }
  }
)";

constexpr std::string_view standalone_ending = R"(
  std::vector<Memory> inputs;
  std::vector<Memory> outputs;
  for (const model::Port& port : model::inputs) inputs.push_back(read_input(port, input_files[port.name]));
  for (const model::Port& port : model::outputs) outputs.push_back(memory_for(port));
  std::vector<const void*> input_addresses;
  std::vector<void*> output_addresses;
  for (const Memory& memory : inputs) input_addresses.push_back(memory.data());
  for (Memory& memory : outputs) output_addresses.push_back(memory.data());
  const model::Status status = model::run_untyped(input_addresses.data(), output_addresses.data());
  if (!status) throw std::runtime_error(status.error);

  for (std::size_t place = 0; place < outputs.size(); ++place) {
    const model::Port& port = model::outputs[place];
    if (output_files.count(port.name) > 0) {
      write_output(port, outputs[place], output_files[port.name]);
    } else {
      print_output(port, outputs[place]);
    }
  }
}

}  // namespace

int main(int count, char** texts) {
  try {
    run({texts + 1, texts + count});
  } catch (const std::exception& error) {
    std::cerr << "@NAME@: " << error.what() << '\n';
    return 1;
  }
}
)";

constexpr std::string_view standalone_check =
    "  if (!model::self_check()) throw std::runtime_error(\"model.h does not give its known answer\");\n";

/// A header and what its inputs hold in a first run.
struct Standalone {
  std::string text;
  bool has_self_check = false;
  State inputs;
};

Standalone standalone_of(WeightedDesign weighted, ExportOptions options) {
  const auto place = &weighted.design.set_named(options.set) - weighted.design.sets.data();
  DesignSet& set = weighted.design.sets[place];
  const Feeds feeds =
      gather_feeds(set, variables_and_sizes(set, options.variables), {.file = options.file, .fill_at_random = true});
  throw_faults(feeds.faults);
  // A header's sizes are fixed, so they become those of the sources.
  std::map<std::string, Tensor> values;
  for (const std::vector<Feed>& graph_feeds : feeds.by_graph) {
    for (std::size_t number = 0; const Feed& feed : graph_feeds) {
      Graph::Input& input = set.graphs[feed.graph].inputs[number++];
      if (feed.is_fed) continue;
      const Shape& shape = feed.value.shape();
      if (!input.shape) input.shape = Dimensions(shape.begin(), shape.end());
      for (int axis = 0; feed.input.shape && axis < shape.rank(); ++axis) {
        const auto* name = std::get_if<std::string>(&(*feed.input.shape)[axis]);
        if (name != nullptr) options.variables.emplace(*name, std::to_string(shape[axis]));
      }
      values.emplace(input.name, feed.value);
      values.emplace(feed.full_name, feed.value);
    }
  }
  Standalone standalone{.text = header_text("model", weighted, options)};
  standalone.has_self_check = standalone.text.find("\ninline bool self_check(") != std::string::npos;
  const Draft joined = join_graphs(weighted, set, options.variables);
  for (const Graph::Input& input : joined.graph.inputs)
    standalone.inputs.push_back({input.name, values.at(input.name)});
  return standalone;
}

}  // namespace

std::optional<std::string> write_standalone(const std::string& name, const WeightedDesign& weighted,
                                            const ExportOptions& options, Folder& folder) {
  Standalone standalone;
  try {
    standalone = standalone_of(weighted, options);
  } catch (const Error& error) {
    return error.what();
  }
  const std::string home(solution_folder);
  folder.write(home + "model.h", standalone.text);

  std::string code = with_name(standalone_opening, name);
  FileNames files;
  for (const auto& [input, values] : standalone.inputs) {
    const std::string file = "inputs/" + files.take(input + ".bin");
    write_raw(folder.stage(home + file), values);
    code += fmt::format("    {{{}, \"{}\"}},\n", header::literal_of(input), file);
  }
  folder.write(home + "main.cpp",
               fmt::format("{}{}{}{}", code, standalone_code, standalone.has_self_check ? standalone_check : "",
                           with_name(standalone_ending, name)));
  return std::nullopt;
}

}  // namespace weft::project
