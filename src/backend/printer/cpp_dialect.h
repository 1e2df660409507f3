#pragma once

#include <string>
#include <string_view>

#include "backend/printer/source.h"

// The third dialect: C++17 with no macros, for a namespace in a header that other code includes.
namespace weft::printer {

/// The standard headers that the rest needs.
std::string_view cpp_includes();

/// `kernels` after the types and functions that they are written in, with the warnings that suit only written code off.
std::string with_cpp_prelude(std::string_view kernels);

/// One of a source's `functions`, in C++.
std::string cpp_function(std::string_view function);

/// In a loop whose counter `left` takes `turns` in runs of `width`, declares the length of this run.
void declare_run_length(Source& source, std::string_view name, Index turns, Index width);

/// Asks that the next loop be unrolled whole, so that the arrays it indexes stay in registers.
void unroll(Source& source);
/// Asks that the next loop stay one, since GCC unrolls a short loop before it tries vectors, and then finds none.
void keep_rolled(Source& source, Index turns);

}  // namespace weft::printer
