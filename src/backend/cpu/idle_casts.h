#pragma once

#include "compiler/kernel.h"

namespace weft::cpu {

/// The same body, in which what only needs the bits of a cast that changes none takes them from the cast's argument.
/// The cast stays, perhaps unused.
inline MapBody bypassing_idle_casts(MapBody body) {
  std::vector<Instruction>& code = body.instructions;
  const auto is_idle = [&](const Instruction& cast) {
    if (cast.kind != Instruction::Kind::cast) return false;
    const Instruction& from = code[cast.arguments[0]];
    if (is_floating(from.type) || is_floating(cast.type) || size_of(from.type) != size_of(cast.type)) return false;
    return cast.type != DType::boolean || (from.kind == Instruction::Kind::apply && is_predicate(from.function));
  };
  std::vector<int> sources;
  for (Instruction& instruction : code) {
    const bool idles = is_idle(instruction);
    for (int place = 0; place < instruction.arity() && (idles || instruction.kind == Instruction::Kind::apply); ++place)
      instruction.arguments[place] = sources[instruction.arguments[place]];
    sources.push_back(idles ? instruction.arguments[0] : static_cast<int>(sources.size()));
  }
  for (MapBody::Result& result : body.results) {
    if (!result.reduction) result.value = sources[result.value];
  }
  return body;
}

}  // namespace weft::cpu
