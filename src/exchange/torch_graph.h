#pragma once

#include <string>
#include <vector>

#include "model/draft.h"

namespace weft::pytorch {

/// The parts of a `torch.nn.Module`, as lines without their indentation.
struct ModuleText {
  struct Layer {
    std::string id;
    std::string constructor;
  };

  std::vector<Layer> layers;
  std::vector<std::string> parameters;
  std::vector<std::string> forward;
  /// The nodes that are written in evaluation mode, though they would act otherwise in training.
  std::vector<std::string> frozen;
};

/// Throws a list of the nodes that cannot be written.
ModuleText module_text(Draft& draft);

}  // namespace weft::pytorch
