#pragma once

#include <optional>

#include "cli/commands.h"

namespace weft::cli {

/// The model options of the command line, with notes going to the user.
ModelOptions model_options(const Arguments& arguments);

/// The rows that `--data` names, as the command's model takes them if it has one.
Dataset open_data(const Arguments& arguments, DataPart part, bool needs_targets = true);

/// The model that the command's file holds, fitted to `data` if it is an ONNX file or a design. Absent if the file is a
/// design with no weights.
std::optional<Model> open_model(const Arguments& arguments, const Dataset& data);

/// What `weft train` starts from.
Model starting_model(const Arguments& arguments, const Dataset& data);

/// What answering all the rows asks of a device.
Workload answering_workload(const Model& model, const Dataset& data);

}  // namespace weft::cli
