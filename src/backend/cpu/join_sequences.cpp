#include <algorithm>
#include <bit>
#include <optional>

#include "backend/cpu/strip_steps.h"

namespace weft::cpu {
namespace {

std::vector<int> count_uses(const MapBody& body) {
  std::vector<int> uses(body.instructions.size());
  for (const Instruction& instruction : body.instructions) {
    for (int place = 0; place < instruction.arity(); ++place) ++uses[instruction.arguments[place]];
  }
  for (const MapBody::Result& result : body.results) ++uses[result.value];
  for (const MapBody::Check& check : body.checks) ++uses[check.value];
  return uses;
}

/// A step as the turn after the one that left `held` in the registers, if there is such a turn.
std::optional<SequenceStep::Link> link_for(const ApplyStep& step, const Instruction& instruction, int held) {
  if (instruction.kind != Instruction::Kind::apply || instruction.type != DType::float32 || step.is_single) return {};
  int place = 0;
  while (place < instruction.arity() && instruction.arguments[place] != held) ++place;
  const bool starts = place == instruction.arity();
  if (starts) place = std::countr_one(step.repeats);
  const auto* form = std::ranges::find(turn_forms, TurnForm{instruction.function, place, step.repeats});
  if (form == turn_forms.end()) return {};
  return SequenceStep::Link{step, static_cast<int>(form - turn_forms.begin()), starts};
}

}  // namespace

void join_sequences(StripSteps& steps, const MapBody& body, Index elements, const Simd& simd) {
  SequenceStep sequence{simd.float32.sequence, sequence_vectors * simd.float32.lanes, {}};
  if (sequence.loop == nullptr || elements < sequence.block) return;
  const std::vector<int> uses = count_uses(body);
  std::vector<SequenceStep::Link>& links = sequence.links;
  decltype(steps.steps) joined;
  const auto finish = [&] {
    if (std::ranges::all_of(links, &SequenceStep::Link::starts)) {
      for (const SequenceStep::Link& link : links) joined.emplace_back(link.step);
    } else {
      joined.emplace_back(sequence);
    }
    links.clear();
  };
  for (auto& any : steps.steps) {
    if (links.size() == SequenceStep::most_links) finish();
    const auto* step = std::get_if<ApplyStep>(&any);
    const int held = links.empty() ? -1 : links.back().step.value;
    if (const auto link = step != nullptr ? link_for(*step, body.instructions[step->value], held) : std::nullopt) {
      if (!link->starts && uses[held] == 1) links.back().is_stored = false;
      links.push_back(*link);
    } else {
      finish();
      joined.push_back(std::move(any));
    }
  }
  finish();
  steps.steps = std::move(joined);
}

}  // namespace weft::cpu
