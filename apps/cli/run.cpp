#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/given_weights.h"
#include "cli/listing.h"
#include "cli/open_design.h"
#include "cli/output.h"
#include "cli/profile.h"
#include "core/element.h"
#include "core/median.h"
#include "weft/model/free_batch.h"
#include "weft/model/run_files.h"
#include "weft/model/runner.h"

namespace weft::cli {
namespace {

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
  WeightedDesign weighted = open_design(arguments.file);
  load_given_weights(weighted, arguments);
  const RunOptions options{.file = arguments.file,
                           .set = arguments.page,
                           .variables = arguments.variables,
                           .inputs = given_inputs(arguments.inputs, weighted.design.set_named(arguments.page),
                                                  [](const std::string& note) { tell(note + '\n'); }),
                           .fill_at_random = fill_at_random,
                           .seed = arguments.seed};
  return runner_at_any_batch(weighted, options);
}

Device place_runner(Runner& runner, double runs, const Arguments& arguments) {
  for (const std::string& note : runner.notes()) tell(note + '\n');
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

/// In row-major order.
Record values_of(const Tensor& tensor) {
  const Tensor packed = tensor.to_host().contiguous();
  Record values = Record::array();
  with_element_type(packed.dtype(), [&]<class T>(T) {
    for (const T element : packed.data<T>()) {
      if constexpr (std::is_integral_v<T>) {
        values.push_back(element);
      } else {
        values.push_back(record_of(AttributeValue(convert<double>(element))));
      }
    }
  });
  return values;
}

void report_output(const NamedTensor& output, const std::string& file, bool json) {
  const Tensor& tensor = output.tensor;
  if (json) {
    Record record{{"name", output.name}, {"type", name_of(tensor.dtype())}, {"shape", list_of(tensor.shape())}};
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
    require_outputs_fit(arguments.out, runner, arguments.inputs);
  }
  const Index runs = arguments.runs.value_or(1);
  place_runner(runner, static_cast<double>(runs), arguments);
  for (Index run = 1; run < runs; ++run) runner.run();
  const State outputs = runner.run();

  TextMap files;
  if (arguments.out.empty()) {
    files = runner.save(outputs);
  } else {
    save_outputs(arguments.out, outputs);
  }
  for (const NamedTensor& output : outputs) {
    report_output(output, arguments.out.empty() ? files[output.name] : arguments.out, arguments.json);
  }
}

void run_bench(const Arguments& arguments) {
  if (arguments.sweeps) return run_sweep(arguments);
  // What counts is the time of one call among very many, so the driver's start does not.
  constexpr double many_runs = 1e6;
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  Runner runner = runner_for(arguments, /*fill_at_random=*/true);
  if (arguments.profiles) {
    if (arguments.device != "auto" && arguments.device != "cpu")
      fail("--profile times the CPU's kernels, not those of {}", arguments.device);
    return print_profile(profile_runs(runner, arguments.runs), arguments.json);
  }
  const State inputs = runner.inputs();
  const Device device = place_runner(runner, many_runs, arguments);
  const auto call = [&] {
    for (const NamedTensor& output : runner.run(inputs)) output.tensor.to_host().contiguous();
  };
  const std::vector<double> times = time_calls(call, arguments.runs);
  const double median = median_of(times);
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
