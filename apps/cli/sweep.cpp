#include "weft/train/sweep.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/files.h"
#include "cli/open_model.h"
#include "cli/output.h"
#include "weft/io/atomic_file.h"

namespace weft::cli {
namespace {

constexpr std::string_view example_layers = "dense:30 relu dense:30 relu dense:30 relu dense:2";

Dataset example_rows() {
  constexpr Index rows = 12'900;
  return {.inputs = Tensor::random_normal(0, 1, {rows, 24}),
          .targets = Tensor::random_uniform(0, 2, {rows}).to(DType::int64)};
}

/// The CPU comes first, as what the others must overtake.
std::vector<Device> swept_devices(const Arguments& arguments) {
  std::vector<Device> devices{host_device()};
  if (arguments.device == "auto") {
    for (const DeviceReport& report : list_devices()) {
      if (!report.is_gpu) continue;
      if (report.problem.empty()) {
        devices.push_back(Device::open(report.id, arguments.device_options));
      } else {
        tell(fmt::format("Left out {}: {}\n", report.id, report.problem));
      }
    }
    if (devices.size() == 1) tell("No GPU was found, so only the CPU is timed\n");
  } else if (arguments.device != "cpu") {
    devices.push_back(Device::open(arguments.device, arguments.device_options));
  }
  return devices;
}

/// A row for each batch and device, with a bar on a scale that they all share.
std::string sweep_table(const std::vector<Sweep>& sweeps, Index rows) {
  constexpr double longest_bar = 40;
  double slowest = 0;
  for (const Sweep& sweep : sweeps) {
    for (const SweepPoint& point : sweep.points) slowest = std::max(slowest, point.seconds);
  }
  std::string table = fmt::format("{:>6}  {:<9}{:>11}{:>15}\n", "batch", "device", "ms an epoch", "rows a second");
  for (std::size_t place = 0; place < sweeps.front().points.size(); ++place) {
    for (const Sweep& sweep : sweeps) {
      const auto [batch, seconds] = sweep.points[place];
      const std::string bar(static_cast<std::size_t>(std::ceil(longest_bar * seconds / slowest)), '#');
      table += fmt::format("{:>6}  {:<9}{:>11.2f}{:>15.0f}  {}\n", batch, sweep.device, seconds * 1e3,
                           static_cast<double>(rows) / seconds, bar);
    }
  }
  return table;
}

}  // namespace

void run_sweep(const Arguments& given) {
  Arguments arguments = given;
  const bool is_example = arguments.data.empty();
  if (is_example && !arguments.file.empty()) fail("--sweep needs --data, to train {} on", arguments.file);
  if (!arguments.out.empty()) {
    if (!has_extension(arguments.out, ".svg")) fail("the plot is SVG, so --out cannot be {}", arguments.out);
    require_writable(arguments.out);
  }
  if (is_example) {
    arguments.layers = arguments.layers.value_or(std::string(example_layers));
    arguments.model.dtype = arguments.model.dtype.value_or(DType::float64);
    tell(fmt::format("Timing --layers \"{}\" in {}, on 12,900 random rows of 24 numbers\n", *arguments.layers,
                     *arguments.model.dtype));
  }
  const DeviceScope on_host(Device::cpu(arguments.device_options.threads));
  const Dataset data = is_example ? example_rows() : open_data(arguments, DataPart::training);
  const Model model = starting_model(arguments, data);
  const Index rows = data.inputs.size(0);

  std::vector<Sweep> sweeps;
  for (const Device& device : swept_devices(arguments)) {
    if (model.dtype() == DType::float64 && !device.has_float64()) {
      tell(fmt::format("Left out {}, which has no float64: try --dtype float32\n", device.id()));
      continue;
    }
    tell(fmt::format("Running on {}\n", device.description()));
    model.to(device);
    Sweep& sweep = sweeps.emplace_back(Sweep{device.id()});
    for (const Index batch : doubling_batches(rows)) {
      arguments.training.batch = batch;
      const double seconds = time_epoch(model, data, arguments.training);
      sweep.points.push_back({batch, seconds});
      if (arguments.json) print_record({{"device", sweep.device}, {"batch", batch}, {"seconds", seconds}});
    }
  }

  if (!arguments.json) print(sweep_table(sweeps, rows));
  for (const Sweep& sweep : std::span(sweeps).subspan(1)) {
    const Index batch = overtaking_batch(sweeps.front(), sweep);
    tell(batch > 0 ? fmt::format("{} is faster than the CPU from a batch of {} on\n", sweep.device, batch)
                   : fmt::format("{} does not overtake the CPU\n", sweep.device));
  }
  if (arguments.out.empty()) return;
  AtomicFile plot(arguments.out);
  plot.write(plot_sweeps(sweeps));
  plot.commit();
  tell(fmt::format("Saved the plot in {}\n", arguments.out));
}

}  // namespace weft::cli
