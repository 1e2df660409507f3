#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weft/data/load.h"
#include "weft/train/new_model.h"
#include "weft/train/train.h"

namespace weft::cli {

/// What the command line said. Each command reads its own part.
struct Arguments {
  /// The design, model or array that the command works on.
  std::string file;
  std::optional<std::string> layers;
  std::string weights;
  bool allow_mismatch = false;
  bool takes_matrix = false;
  std::string data;
  std::string target;
  std::string out;
  std::string device = "auto";
  DeviceOptions device_options;
  bool json = false;
  bool print_design = false;
  std::string operator_name;
  bool markdown = false;
  bool sweeps = false;
  bool profiles = false;
  std::vector<std::string> inputs;
  TextMap variables;
  std::string page;
  std::optional<Index> runs;
  std::uint64_t seed = 0;
  std::optional<int> port;
  bool no_browser = false;
  DataOptions table;
  ModelOptions model;
  TrainOptions training;
};

void run_train(const Arguments& arguments);
void run_test(const Arguments& arguments);
void run_predict(const Arguments& arguments);
void run_design(const Arguments& arguments);
void run_bench(const Arguments& arguments);
/// The part of `run_bench` for `--sweep`.
void run_sweep(const Arguments& given);
void run_export(const Arguments& arguments);
void run_inspect(const Arguments& arguments);
/// The part of `run_inspect` for designs and ONNX files.
void inspect_design(const Arguments& arguments);
/// The part of `run_inspect` for volumes and class folders.
void inspect_folder(const Arguments& arguments);
void run_ops(const Arguments& arguments);
void run_devices(const Arguments& arguments);
/// Defined in apps/studio.
void run_studio(const Arguments& arguments);

/// Moves a model from the host to the device that `--device` names, and tells which that is.
void place_model(const Model& model, const Workload& workload, const Arguments& arguments);

}  // namespace weft::cli
