#include "exchange/script.h"

#include <limits>
#include <unordered_map>

#include "core/fail.h"
#include "tensor/trace.h"
#include "weft/autograd.h"
#include "weft/random.h"

namespace weft {
namespace {

/// A capture, with the calls that were noted in it.
struct Recording {
  Capture capture;
  std::vector<NotedCall> calls;
  std::vector<ir::NodeId> arguments;
};

Recording record(const CompiledFunction::Body& function, std::span<const TensorType> arguments, bool notes_calls) {
  const NoGradients no_history;
  const DeviceScope on_host(host_device());
  Trace trace(Trace::Purpose::replay);
  std::optional<CallNotes> notes;
  if (notes_calls) notes.emplace();
  Recording recording;
  std::vector<Tensor> stand_ins;
  for (const TensorType& argument : arguments) {
    stand_ins.push_back(trace.placeholder(argument.shape, argument.type));
    recording.arguments.push_back(stand_ins.back().state().storage->node);
  }
  recording.capture = trace.finish(function(stand_ins));
  if (notes) recording.calls = std::move(notes->calls);
  return recording;
}

void require_no_effects(const Capture& capture, bool is_training) {
  for (const InputSource& source : capture.inputs) {
    if (!source.is_written) continue;
    if (is_training) fail("the module is in training, where it draws or changes its state: call eval() first");
    if (source.storage == random_state().state().storage) continue;
    fail(
        "it assigns to a {} tensor, which a graph cannot do: put modules in evaluation, and pass other state in and "
        "out",
        source.layout.shape);
  }
}

/// Spells the nodes that the results need.
class Speller {
 public:
  Speller(const Recording& recording, Script& script)
      : recording_(recording), program_(recording.capture.program), script_(script), terms_(program_.size()) {
    for (const NotedCall& noted : recording.calls) {
      for (const ir::NodeId result : noted.results) notes_.emplace(result, &noted);
    }
  }

  void spell_all() {
    for (const ir::NodeId id : recording_.arguments) terms_[id] = script_.add({.results = {type_of(id)}});
    const std::vector<bool> is_needed = needed_nodes();
    for (ir::NodeId id = 0; id < program_.size(); ++id) {
      if (!is_needed[id] || terms_[id].script != nullptr) continue;
      if (notes_.contains(id)) {
        spell_noted(*notes_.at(id));
      } else {
        terms_[id] = spell(program_[id]);
      }
    }
    for (const int output : recording_.capture.results) {
      if (output < 0) fail("result {} is a handle to nothing", script_.outputs.size() + 1);
      script_.outputs.push_back(typed(program_.outputs[output]));
    }
  }

 private:
  TensorType type_of(ir::NodeId id) const { return {program_[id].shape, program_[id].type}; }
  Term typed(ir::NodeId id) const { return id < 0 ? Term() : terms_[id].to(program_[id].type); }

  std::span<const ir::NodeId> operands_of(ir::NodeId id) const {
    if (notes_.contains(id)) return notes_.at(id)->inputs;
    // A graph has no generator's state.
    return ir::is<ir::Random>(program_[id].primitive) ? std::span<const ir::NodeId>() : program_[id].operands;
  }

  std::vector<bool> needed_nodes() const {
    std::vector<bool> is_needed(program_.size());
    for (const ir::NodeId id : program_.outputs) is_needed[id] = true;
    for (ir::NodeId id = program_.size() - 1; id >= 0; --id) {
      if (!is_needed[id]) continue;
      for (const ir::NodeId operand : operands_of(id)) {
        if (operand >= 0) is_needed[operand] = true;
      }
    }
    return is_needed;
  }

  void spell_noted(const NotedCall& noted) {
    Script::Line line{.name = noted.name, .attributes = noted.attributes};
    for (const ir::NodeId input : noted.inputs) line.inputs.push_back(typed(input));
    for (const ir::NodeId result : noted.results) line.results.push_back(type_of(result));
    const int number = script_.add(std::move(line)).line;
    for (int port = 0; const ir::NodeId result : noted.results) terms_[result] = script_.result(number, port++);
  }

  Term spell(const ir::Node& node) {
    if (const auto* input = std::get_if<ir::Input>(&node.primitive)) {
      const InputSource& source = recording_.capture.inputs[input->binding];
      if (!source.storage) fail("it reads a tensor's gradients, which a graph cannot do");
      return script_.add({.results = {{node.shape, node.type}},
                          .values = Tensor(std::make_shared<TensorState>(source.storage, source.layout, source.type))});
    }
    std::vector<Term> operands;
    if (ir::is<ir::Random>(node.primitive)) return spell_primitive(script_, node, operands);
    // A truth stays boolean until something needs its number.
    const bool takes_truths = ir::is<ir::Map, ir::Cast>(node.primitive);
    for (const ir::NodeId operand : node.operands) operands.push_back(takes_truths ? terms_[operand] : typed(operand));
    return spell_primitive(script_, node, operands);
  }

  const Recording& recording_;
  const ir::Program& program_;
  Script& script_;
  std::vector<Term> terms_;
  std::unordered_map<ir::NodeId, const NotedCall*> notes_;
};

}  // namespace

Term Term::to(DType target) const {
  if (target == type) return *this;
  return script->add({"Cast", {*this}, {{"to", std::string(name_of(target))}}, {{shape, target}}});
}

Term Term::reshape(const Shape& target) const {
  if (target == shape) return *this;
  const Script::Line& maker = script->lines[line];
  const Term source = maker.name == "Reshape" ? maker.inputs.front() : *this;
  return script->add({"Reshape", {source}, {{"shape", list_value(target)}}, {{target, type}}});
}

Term Term::expand(const Shape& target) const {
  return target == shape ? *this : script->add({"Expand", {*this}, {{"shape", list_value(target)}}, {{target, type}}});
}

Term Term::permute(const Shape& order) const {
  return std::ranges::is_sorted(order) ? *this : call("Transpose", {*this}, {{"perm", list_value(order)}});
}

Term Term::slice(int axis, Index start, Index count, Index step) const {
  if (count == shape[axis]) return *this;
  const Index end = start + count * step;
  // An open end suits any size.
  const Index bound = end == shape[axis] ? std::numeric_limits<Index>::max() : end;
  return call("Slice", {*this},
              {{"starts", list_value({start})},
               {"ends", list_value({bound})},
               {"axes", list_value({axis})},
               {"steps", list_value({step})}});
}

Term Script::add(Line line) {
  lines.push_back(std::move(line));
  return result(static_cast<int>(lines.size()) - 1, 0);
}

Term Script::call(std::string_view name, std::vector<Term> inputs, Attributes attributes, std::size_t wanted) {
  const Operator& entry = operator_named(name);
  const ShapeScope scope;
  std::vector<Tensor> stand_ins;
  for (const Term& input : inputs) stand_ins.push_back(scope.placeholder(input.shape, input.type));
  std::vector<TensorType> results;
  for (const Tensor& made : entry({.inputs = stand_ins, .attributes = entry.complete(attributes), .wanted = wanted})) {
    results.push_back({made.shape(), made.dtype()});
  }
  return add({entry.name, std::move(inputs), std::move(attributes), std::move(results)});
}

Term Script::result(int line, int port) {
  const TensorType& made = lines[line].results[port];
  return {this, line, port, made.shape, made.type};
}

Term Script::number(double value, DType type) {
  return add({"Constant", {}, {{"value", std::vector{value}}, {"type", std::string(name_of(type))}}, {{{}, type}}});
}

Term Script::positions(Index count, Index step) {
  const auto whole = [&](Index value) { return number(static_cast<double>(value), DType::int64); };
  return add({"Range", {whole(0), whole(count * step), whole(step)}, {}, {{{count}, DType::int64}}});
}

Script capture_script(const CompiledFunction::Body& function, std::span<const TensorType> arguments,
                      const ScriptOptions& options) {
  const Recording recording = record(function, arguments, options.notes_calls);
  require_no_effects(recording.capture, options.is_training);
  Script script;
  Speller(recording, script).spell_all();
  return script;
}

}  // namespace weft
