#pragma once

#include <filesystem>

#include "model/context.h"
#include "tensor/random_scope.h"

namespace weft {

/// While one lives, work is done on the host, and leaves the caller's random numbers alone.
class ExportScope {
  DeviceScope on_host_{host_device()};
  Tensor generator_ = new_generator(host_device());
  RandomScope own_numbers_{generator_};
};

/// Does `work` in such a scope, and names the file in any error.
template <class Work>
auto exporting_to(const std::filesystem::path& path, const Work& work) {
  const ExportScope scope;
  return in_context(fmt::format("cannot export {}", path.string()), work);
}

}  // namespace weft
