#pragma once

#include <string_view>

#include "core/fail.h"
#include "tensor/known_values.h"

namespace weft {

/// Throws the `Error` that is being handled again, as its own kind, with `place` in front.
[[noreturn]] inline void rethrow_in(std::string_view place) {
  const auto placed = [&](const Error& error) { return fmt::format("{}: {}", place, error.what()); };
  try {
    throw;
  } catch (const UnknownValuesError& error) {
    throw UnknownValuesError(placed(error));
  } catch (const OutOfMemoryError& error) {
    throw OutOfMemoryError(placed(error), error.needed, error.available);
  } catch (const NonFiniteError& error) {
    throw NonFiniteError(placed(error));
  } catch (const Error& error) {
    throw Error(placed(error));
  }
}

/// Does `work`, and puts `place` in front of any error.
template <class Work>
auto in_context(std::string_view place, const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    rethrow_in(place);
  }
}

}  // namespace weft
