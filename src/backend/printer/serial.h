#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "ir/program.h"

namespace weft::printer {

using Bytes = std::vector<std::byte>;

/// A program as C++ that one thread runs. See `cpp_dialect.h`.
struct SerialCode {
  /// One for each distinct kernel.
  std::string functions;
  /// Statements that call them, on the pointers `input0`, `output0`, `weights_float32`, `work.of_float32` and so on.
  /// They return a fault's number as soon as one is met.
  std::string calls;
  std::vector<std::string> faults;
  /// The stored arrays of each type, one after another, laid out for the kernels that read them.
  std::map<DType, Bytes> weights;
  /// How many elements of each type the kernels work in. Types share no memory, which C++ would not allow.
  std::map<DType, Index> work;
};

/// The program's last inputs have the values `stored`, and the caller gives the others. It assigns to none.
SerialCode print_serial(const ir::Program& program, std::vector<Bytes> stored);

}  // namespace weft::printer
