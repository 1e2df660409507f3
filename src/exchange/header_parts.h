#pragma once

#include <string>

#include "exchange/header_program.h"

namespace weft::header {

/// What one feature adds to a header, by where it goes.
struct Part {
  /// Constants and types, at the top for the reader.
  std::string declarations{};
  /// Members of `Workspace`.
  std::string members{};
  /// In the namespace `detail`.
  std::string details{};
  /// The functions that users call, which come last.
  std::string functions{};
};

/// `run`, and the descriptions of what it takes.
Part run_part(const Program& program);

/// Whether it has one input, and outputs of one type, which `predict` writes one after another.
bool predicts(const Program& program);
Part predict_part(const Program& program);

/// `Row`, and `predict` on rows. `space` is the header's namespace.
Part rows_part(const Program& program, std::string_view space);

/// The names of a classifier's classes, from the metadata of `answering_design`. Empty for any other design.
Part classes_part(const Program& program, const TextMap& metadata);

/// `self_check`, which reads the arrays `known_input0`, `known_output0` and so on.
Part self_check_part(const Program& program);

}  // namespace weft::header
