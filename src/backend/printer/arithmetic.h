#pragma once

#include <span>

#include "backend/printer/source.h"
#include "ir/function.h"

// Each of these declares its result in the source, and gives the name.
namespace weft::printer {

Text apply_function(Source& source, Function function, DType type, std::span<const Text> arguments);
/// Converts as `convert` in core/element.h does.
Text apply_cast(Source& source, const Text& value, DType from, DType to);
Text apply_bit_cast(Source& source, const Text& value, DType from, DType to);
/// Folds one more value into a total.
Text apply_reduction(Source& source, Reduction reduction, DType type, const Text& total, const Text& value);

/// The total of no values.
Text neutral_of(Reduction reduction, DType type);

}  // namespace weft::printer
