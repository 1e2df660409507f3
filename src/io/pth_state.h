#pragma once

#include <string>
#include <vector>

#include "io/pickle.h"

// Finding the state dict in what `torch.save` pickled.
namespace weft::pth {

/// Throws, with the way out, unless a state dict or a checkpoint may name this global.
void require_allowed(const std::string& name);

struct Entry {
  std::string name;
  /// The call that would make the tensor.
  const pickle::Object* tensor;
};

/// The tensors of the state dict that `root` is or wraps. If it has none, all its tensors, by their paths.
std::vector<Entry> entries_of(const pickle::Object& root);

}  // namespace weft::pth
