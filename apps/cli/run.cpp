#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/open_design.h"
#include "cli/output.h"
#include "core/element.h"
#include "weft/io/atomic_file.h"
#include "weft/io/npz.h"
#include "weft/model/free_batch.h"
#include "weft/model/output_files.h"
#include "weft/model/runner.h"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

/// The inputs that read no buffer, in the set's active graphs.
std::vector<std::string> open_inputs(const DesignSet& set) {
  std::vector<std::string> names;
  for (const Graph& graph : set.graphs) {
    for (const Graph::Input& input : graph.inputs) {
      if (graph.active && input.buffer.empty() && std::ranges::count(names, input.name) == 0) {
        names.push_back(input.name);
      }
    }
  }
  return names;
}

bool names_input(const DesignSet& set, std::string_view key) {
  return std::ranges::any_of(set.graphs, [&](const Graph& graph) {
    return std::ranges::any_of(
        graph.inputs, [&](const Graph::Input& input) { return key == input.name || key.ends_with('/' + input.name); });
  });
}

GivenInput source_named(const std::string& text) {
  return text == "random" ? Graph::Source{"uniform"} : Graph::Source{"file", {{"path", text}}};
}

/// Splits NAME=FILE after an input's name if it can, since either side may hold "=".
std::size_t sign_in(const std::string& text, const DesignSet& set) {
  for (std::size_t sign = text.find('='); sign != std::string::npos; sign = text.find('=', sign + 1)) {
    if (names_input(set, text.substr(0, sign))) return sign;
  }
  std::error_code absent;
  return fs::exists(text, absent) ? std::string::npos : text.find('=');
}

/// What `--input` gives. A later one overrides an earlier one.
auto given_inputs(const Arguments& arguments, const DesignSet& set) {
  decltype(RunOptions::inputs) given;
  const std::vector<std::string> open = open_inputs(set);
  std::vector<std::string> spare;
  for (const std::string& text : arguments.inputs) {
    if (const std::size_t sign = sign_in(text, set); sign != std::string::npos) {
      given[text.substr(0, sign)] = source_named(text.substr(sign + 1));
    } else if (has_extension(text, ".npz")) {
      for (const auto& [key, tensor] : read_npz(text)) {
        given[key] = tensor;
        if (!names_input(set, key)) spare.push_back(key);
      }
    } else if (open.size() == 1 || text == "random") {
      for (const std::string& name : open) given[name] = source_named(text);
    } else {
      fail("--input {} must say which input it is for, as NAME={}: the design has {}", text, text,
           open.empty() ? "none" : fmt::format("{}", fmt::join(open, ", ")));
    }
  }
  // While an input is left to its source, a spare array may be its name misspelt, and stays to be refused.
  if (!spare.empty() && std::ranges::all_of(open, [&](const std::string& name) { return given.contains(name); })) {
    for (const std::string& key : spare) given.erase(key);
    tell(fmt::format("These arrays name no input, and are left out: {}\n", fmt::join(spare, ", ")));
  }
  return given;
}

/// An ONNX file's batch is freed if it cannot run as it is. If that fails too, the first error stands.
Runner runner_at_any_batch(const WeightedDesign& weighted, const RunOptions& options) {
  try {
    return Runner(weighted, options);
  } catch (const Error&) {
    if (!has_extension(options.file, ".onnx")) throw;
    try {
      const BatchedGraph batched = with_free_batch(weighted.design.sets.front().graphs.front(), weighted.weights);
      Runner runner({design_of(batched.graph), batched.weights}, options);
      tell(batched.row_by_row ? "The file takes one row at a time, so the rows run one by one\n"
                              : "The file's fixed batch was freed\n");
      return runner;
    } catch (const Error&) {
      // The one below is about the file as the user knows it.
    }
    throw;
  }
}

Runner runner_for(const Arguments& arguments, bool fill_at_random) {
  const WeightedDesign weighted = open_design(arguments.file);
  Runner runner =
      runner_at_any_batch(weighted, {.file = arguments.file,
                                     .set = arguments.page,
                                     .variables = arguments.variables,
                                     .inputs = given_inputs(arguments, weighted.design.set_named(arguments.page)),
                                     .fill_at_random = fill_at_random,
                                     .seed = arguments.seed});
  for (const std::string& note : runner.notes()) tell(note + '\n');
  return runner;
}

Device place_runner(Runner& runner, double runs, const Arguments& arguments) {
  Workload workload = arguments.device == "auto" ? runner.workload() : Workload();
  workload.steps = runs;
  auto [device, reason] = choose_device(arguments.device, workload, arguments.device_options);
  if (device.is_host()) {
    device = host_device();
  } else {
    runner.to(device);
  }
  tell(fmt::format("Running on {}{}{}\n", device.description(), reason.empty() ? "" : ": ", reason));
  return device;
}

void require_out(const Runner& runner, const Arguments& arguments) {
  require_output_format(arguments.out);
  for (const std::string& input : arguments.inputs) require_separate(arguments.out, {input});
  for (const fs::path& read : runner.files_read()) require_separate(arguments.out, {read.string()});
  if (const std::vector<std::string> names = runner.output_names();
      names.size() != 1 && !has_extension(arguments.out, ".npz")) {
    fail("{} holds one array, but the outputs are {}: name an .npz file", arguments.out, fmt::join(names, ", "));
  }
  require_writable(arguments.out);
}

/// Row-major. JSON has no number for infinities and NaN, which are text, as in a design.
Record values_of(const Tensor& tensor) {
  const Tensor packed = tensor.to_host().contiguous();
  Record values = Record::array();
  with_element_type(packed.dtype(), [&]<class T>(T) {
    for (const T element : packed.data<T>()) {
      if constexpr (std::is_integral_v<T>) {
        values.push_back(element);
      } else {
        const auto number = convert<double>(element);
        values.push_back(std::isfinite(number) ? Record(number)
                                               : Record(std::isnan(number) ? "nan" : (number > 0 ? "inf" : "-inf")));
      }
    }
  });
  return values;
}

void report_output(const NamedTensor& output, const std::string& file, bool json) {
  const Tensor& tensor = output.tensor;
  if (json) {
    Record record{{"name", output.name},
                  {"type", name_of(tensor.dtype())},
                  {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())}};
    record[file.empty() ? "values" : "file"] = file.empty() ? values_of(tensor) : Record(file);
    print_record(record);
  } else if (file.empty()) {
    std::ostringstream values;
    values << tensor;
    print(fmt::format("{}: {} {}\n{}\n", output.name, tensor.dtype(), tensor.shape(), values.str()));
  } else {
    tell(fmt::format("Saved {}, {} {}, in {}\n", output.name, tensor.dtype(), tensor.shape(), file));
  }
}

/// Each call's microseconds, sorted: `runs` of them, or else as many as a second holds.
std::vector<double> time_calls(const std::function<void()>& call, std::optional<Index> runs) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  constexpr std::size_t least_calls = 5;
  // The first call compiles, and the third records a GPU's launches.
  for (int warm = 0; warm < 3; ++warm) call();
  std::vector<double> times;
  const Clock::time_point end = Clock::now() + 1s;
  while (runs ? std::ssize(times) < *runs : times.size() < least_calls || Clock::now() < end) {
    const Clock::time_point start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

void run_design(const Arguments& arguments) {
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  Runner runner = runner_for(arguments, /*fill_at_random=*/false);
  if (arguments.out.empty()) {
    runner.require_savable();
  } else {
    require_out(runner, arguments);
  }
  const Index runs = arguments.runs.value_or(1);
  place_runner(runner, static_cast<double>(runs), arguments);
  for (Index run = 1; run < runs; ++run) runner.run();
  const State outputs = runner.run();

  TextMap files;
  if (arguments.out.empty()) {
    files = runner.save(outputs);
  } else if (has_extension(arguments.out, ".npz")) {
    write_npz(arguments.out, outputs);
  } else {
    save_output(arguments.out, outputs.front());
  }
  for (const NamedTensor& output : outputs) {
    report_output(output, arguments.out.empty() ? files[output.name] : arguments.out, arguments.json);
  }
}

void run_bench(const Arguments& arguments) {
  // What counts is the time of one call among very many, so the driver's start does not.
  constexpr double many_runs = 1e6;
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  Runner runner = runner_for(arguments, /*fill_at_random=*/true);
  const State inputs = runner.inputs();
  const Device device = place_runner(runner, many_runs, arguments);
  const auto call = [&] {
    for (const NamedTensor& output : runner.run(inputs)) output.tensor.to_host().contiguous();
  };
  const std::vector<double> times = time_calls(call, arguments.runs);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  if (arguments.json) {
    print_record({{"median_us", median},
                  {"min_us", times.front()},
                  {"max_us", times.back()},
                  {"runs", times.size()},
                  {"device", device.id()}});
  } else {
    print(fmt::format("median {:.1f} µs a call, from {:.1f} to {:.1f} in {} calls\n", median, times.front(),
                      times.back(), times.size()));
  }
}

}  // namespace weft::cli
