#include "exchange/torch_graph.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "exchange/probed_survey.h"
#include "exchange/python_text.h"
#include "exchange/torch_call.h"
#include "exchange/trace_step.h"
#include "model/context.h"
#include "ops/entry.h"

namespace weft::pytorch {
namespace {

using Names = std::vector<std::string>;

std::string joined(std::span<const std::string> names) { return fmt::format("{}", fmt::join(names, ", ")); }

/// The body of `forward`, which traced steps write into too.
struct Code {
  void add(const std::string& line) { text.forward.push_back(std::string(4 * depth, ' ') + line); }
  void assign(std::span<const std::string> targets, std::span<const std::string> values) {
    if (!targets.empty()) add(joined(targets) + " = " + joined(values));
  }

  ModuleText text;
  python::Variables variables;
  std::size_t depth = 0;
};

std::string tensor_literal(const Tensor& values, const Shape& shape) {
  std::vector<double> reals = values.to_vector<double>();
  if (values.dtype() == DType::float32) {
    for (double& real : reals) real = shortest_double(static_cast<float>(real));
  }
  std::string elements =
      is_floating(values.dtype()) ? python::literal(reals) : python::literal(values.to_vector<Index>());
  const bool is_single = reals.size() == 1;
  if (is_single) elements = elements.substr(1, elements.size() - 2);
  const bool has_shape = shape.rank() == (is_single ? 0 : 1);
  return fmt::format("torch.tensor({}, dtype={}, device=device){}", elements, python::type(values.dtype()),
                     has_shape ? "" : fmt::format(".{}({})", is_single ? "expand" : "reshape", python::list(shape)));
}

/// A Constant that repeats one value is not filled in.
std::string constant_literal(const TorchCall& call) {
  Attributes unshaped = call.attributes;
  unshaped.erase("shape");
  return tensor_literal(call.entry({.inputs = {}, .attributes = unshaped}).front(), call.result.shapes.at(0));
}

/// PyTorch stores wide unsigned integers, but does not compute in them. These operators give the same bits in int64.
std::optional<Form> wrapping_form(TorchCall call, DType type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Add", "Sub", "Neg", "Mul", "MatMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"});
  if (call.entry.name == "Cast") return function_form(call);
  if (std::ranges::count(names, call.entry.name) == 0) return {};
  for (Variable& input : call.inputs) {
    input.name += ".long()";
    input.type = DType::int64;
  }
  call.result.type = DType::int64;
  std::optional<Form> form = function_form(call);
  if (form) form->expression = fmt::format("({}).to({})", form->expression, python::type(type));
  return form;
}

class ForwardWriter {
 public:
  /// `owner` starts the variables' names in a graph that was traced from a node.
  ForwardWriter(Code& code, const Wiring& wiring, const Survey& survey, std::string owner = {})
      : code_(code), survey_(survey), owner_(std::move(owner)), names_(wiring.slot_count) {}

  Names write_block(const Block& block, const Names& inputs) {
    if (inputs.size() != block.inputs.size())
      fail("its body has {} inputs, but is given {}", block.inputs.size(), inputs.size());
    for (std::size_t place = 0; place < inputs.size(); ++place) names_[block.inputs[place]] = inputs[place];
    for (const Step& step : block.steps) {
      Names results;
      try {
        if (&step == answer) code_.add("if logits:\n            return " + names_[step.inputs[0]]);
        results = write_step(step);
      } catch (const Error& error) {
        if (!owner_.empty()) throw;
        faults.push_back({step.node->id, fmt::format("{}: {}", step.place(), error.what())});
      }
      results.resize(std::max(results.size(), step.outputs.size()), "None");
      for (std::size_t port = 0; port < step.outputs.size(); ++port) {
        if (step.outputs[port] != no_slot) names_[step.outputs[port]] = results[port];
      }
    }
    return names_in(block.outputs);
  }

  /// The step that turns logits into probabilities.
  const Step* answer = nullptr;
  std::vector<Fault> faults;

 private:
  Names names_in(const std::vector<Slot>& slots) const {
    Names names;
    for (const Slot slot : slots) names.push_back(slot == no_slot ? "" : names_[slot]);
    return names;
  }

  Names fresh_names(const Step& step, std::size_t count, std::string_view ending = "") {
    std::string kind = step.node->operator_name;
    std::ranges::transform(kind, kind.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const std::string id = python::letters_of(step.node->id);
    const std::string wish = !owner_.empty() ? owner_ + '_' + kind : id.empty() || id.front() <= '9' ? kind + id : id;
    Names names;
    while (names.size() < count) names.push_back(code_.variables.fresh(wish + std::string(ending)));
    return names;
  }

  TorchCall call_of(const Step& step) const {
    TorchCall call{.entry = *step.entry, .attributes = step.node->attributes, .wanted = step.outputs.size()};
    for (const Slot slot : step.inputs)
      call.inputs.push_back(slot == no_slot ? Variable() : Variable{survey_.slots[slot], names_[slot]});
    for (const auto& [attribute, slot] : step.wires) call.wires[attribute->name] = names_[slot];
    if (!step.outputs.empty() && step.outputs[0] != no_slot) call.result = survey_.slots[step.outputs[0]];
    call.layer = fmt::format("self[{}]", python::text(step.node->id));
    for (const auto& weight : survey_.nodes[step.number].weights) call.weights.push_back(weight.first.tensor);
    return call;
  }

  Names write_step(const Step& step) {
    if (step.entry == nullptr) fail("Weft does not know this operator");
    const TorchCall call = call_of(step);
    const std::string_view name = call.entry.name;
    if (name == "Branch") return write_branch(step, call);
    if (name == "Loop") return write_loop(step, call);
    if (name == "Scan") return write_scan(step, call);
    if (step.owns_weights() && call.has_input(0) && call.inputs[0].shapes.empty())
      fail("its weights cannot be sized, since its input's shape is not known");
    const DType type = call.result.type.value_or(DType::float32);
    const bool is_stored_only = type == DType::uint16 || type == DType::uint32 || type == DType::uint64;

    std::optional<Form> form;
    if (is_stored_only && call.entry.category != Category::layout && call.entry.category != Category::source) {
      form = wrapping_form(call, type);
      if (!form && name != "Gemm") fail("PyTorch does not compute it in {}", type);
    } else if (name == "Constant" && call.wires.empty()) {
      form = {constant_literal(call)};
    } else if (name == "Parameter" && !owner_.empty()) {
      form = {tensor_literal(call.weights[0], call.weights[0].shape())};
    } else if (form = layer_form(call); !form) {
      form = function_form(call);
    }
    if (owner_.empty() && !call.weights.empty()) add_layer(step, form ? form->constructor : "");
    if (!form) return write_traced(step, call);
    Names results = fresh_names(step, form->results);
    code_.add(joined(results) + " = " + form->expression);
    return results;
  }

  static std::string own_name(const Step& step, const NamedTensor& weight) {
    return weight.name.substr(step.node->id.size() + 1);
  }

  void add_layer(const Step& step, std::string constructor) {
    if (constructor.empty()) {
      constructor = "holding(";
      for (const auto& [weight, role] : survey_.nodes[step.number].weights) {
        const std::string zeros = fmt::format("torch.zeros({}, dtype={})", python::list(weight.tensor.shape()),
                                              python::type(weight.tensor.dtype()));
        constructor += fmt::format("\n            {}={},", own_name(step, weight),
                                   role == Weight::Role::parameter ? "nn.Parameter(" + zeros + ')' : zeros);
      }
      constructor += "\n        )";
    }
    code_.text.layers.push_back({step.node->id, std::move(constructor)});
  }

  Names write_traced(const Step& step, const TorchCall& call) {
    if (!owner_.empty()) fail("it comes down to a {} that PyTorch has no form of", call.entry.name);
    std::optional<TracedStep> traced;
    try {
      traced.emplace(step, call.entry, survey_, /*notes_calls=*/false);
    } catch (const UnknownValuesError&) {
      fail("PyTorch has no form of it as it is set, and its shapes or settings depend on the data");
    }
    Names arguments;
    for (const auto& [weight, role] : survey_.nodes[step.number].weights)
      arguments.push_back(call.layer + '.' + own_name(step, weight));
    for (const Variable& input : call.inputs) {
      if (!input.name.empty()) arguments.push_back(input.name);
    }
    const std::string_view name = call.entry.name;
    if (name == "Augment" || name == "Dropout" || (name == "BatchNormalization" && !call.weights.empty()))
      code_.text.frozen.push_back(step.node->id);
    if (!traced->wiring.main.steps.empty()) code_.add(fmt::format("# {} {}", name, python::text(step.node->id)));
    return ForwardWriter(code_, traced->wiring, traced->survey, fresh_names(step, 1).front())
        .write_block(traced->wiring.main, arguments);
  }

  Names write_branch(const Step& step, const TorchCall& call) {
    Names results = fresh_names(step, step.bodies.at(0).outputs.size());
    for (const Block& body : step.bodies) {
      code_.add(&body == step.bodies.data() ? fmt::format("if {}:", call.inputs.at(0).name) : "else:");
      ++code_.depth;
      code_.assign(results, write_block(body, {}));
      --code_.depth;
    }
    return results;
  }

  /// Runs the body under `heading`, on `given`, and gives the carried values and then lists of the collected ones.
  Names write_trips(const Step& step, const Names& carried, const Names& heading, const Names& given) {
    const Block& body = step.bodies.at(0);
    if (body.outputs.size() < carried.size()) fail("its body gives too few values");
    const Names lists = fresh_names(step, body.outputs.size() - carried.size(), "_all");
    code_.assign(carried, std::span<const std::string>(names_in(step.inputs)).first(carried.size()));
    code_.assign(lists, Names(lists.size(), "[]"));
    code_.add(heading.front());
    ++code_.depth;
    for (const std::string& line : std::span(heading).subspan(1)) code_.add(line);
    const Names outputs = write_block(body, given);
    for (std::size_t place = 0; place < lists.size(); ++place)
      code_.add(fmt::format("{}.append({})", lists[place], outputs[carried.size() + place]));
    code_.assign(carried, std::span(outputs).first(carried.size()));
    --code_.depth;
    Names results = carried;
    results.insert(results.end(), lists.begin(), lists.end());
    return results;
  }

  Names write_loop(const Step& step, const TorchCall& call) {
    if (call.wires.contains("while")) fail("its while comes from a tensor");
    const Names carried = fresh_names(step, call.inputs.size());
    const std::string trip = fresh_names(step, 1, "_trip").front();
    const std::optional<std::string> count = call.setting("count");
    Names heading{fmt::format("for {} in {}:", trip, count ? "range(" + *count + ')' : "itertools.count()")};
    if (attribute<bool>(call.attributes, "while"))
      heading.insert(heading.end(), {fmt::format("if not {}:", carried.at(0)), "    break"});
    heading.push_back(fmt::format("{0} = torch.tensor({0}, device=device)", trip));
    Names given = carried;
    given.insert(given.begin(), trip);
    Names results = write_trips(step, carried, heading, given);
    for (const std::string& list : std::span(results).subspan(carried.size()))
      code_.add(fmt::format("{0} = torch.stack({0})", list));
    return results;
  }

  Names write_scan(const Step& step, const TorchCall& call) {
    if (!call.wires.empty()) fail("its {} comes from a tensor", call.wires.begin()->first);
    const auto entry = [&](std::string_view name, std::size_t place) {
      const auto& entries = attribute<std::vector<Index>>(call.attributes, name);
      return place < entries.size() ? entries[place] : 0;
    };
    const auto order = [&](std::string_view name, std::size_t place) {
      return entry(name, place) != 0 ? "[::-1]" : "";
    };
    const Names slices = fresh_names(step, attribute<Index>(call.attributes, "num_scan_inputs"), "_slice");
    const Names carried = fresh_names(step, call.inputs.size() - slices.size());
    Names sequences;
    for (std::size_t place = 0; place < slices.size(); ++place) {
      sequences.push_back(fmt::format("{}.unbind({}){}", call.inputs[carried.size() + place].name,
                                      entry("scan_input_axes", place), order("scan_input_directions", place)));
    }
    Names given = carried;
    given.insert(given.end(), slices.begin(), slices.end());
    Names results =
        write_trips(step, carried, {fmt::format("for [{}] in zip({}):", joined(slices), joined(sequences))}, given);
    for (std::size_t place = 0; carried.size() + place < results.size(); ++place) {
      code_.add(fmt::format("{0} = torch.stack({0}{1}, {2})", results[carried.size() + place],
                            order("scan_output_directions", place), entry("scan_output_axes", place)));
    }
    return results;
  }

  Code& code_;
  const Survey& survey_;
  std::string owner_;
  Names names_;
};

const Step* answer_step(const Block& block) {
  if (block.steps.empty() || block.outputs.size() != 1) return nullptr;
  const Step& last = block.steps.back();
  const std::string& name = last.node->operator_name;
  return (name == "Softmax" || name == "Sigmoid") && last.outputs == block.outputs ? &last : nullptr;
}

}  // namespace

ModuleText module_text(Draft& draft) {
  const Wiring wiring = wire(draft.graph);
  const Survey survey = ProbedSurvey(wiring, draft.weights, draft.graph.inputs).survey;
  Code code;
  Names inputs;
  for (const Graph::Input& input : draft.graph.inputs) {
    inputs.push_back(code.variables.fresh(input.name));
    code.add(fmt::format("{0} = {0}.to({1})  # {2}", inputs.back(), python::type(input.type),
                         python::text(to_string(input.shape.value()))));
  }
  ForwardWriter writer(code, wiring, survey);
  writer.answer = answer_step(wiring.main);
  const Names outputs = writer.write_block(wiring.main, inputs);
  throw_faults(writer.faults);
  code.add("return " + joined(outputs));

  ModuleText& text = code.text;
  if (std::ranges::any_of(text.forward, [](const std::string& line) { return line.find("=device") != line.npos; })) {
    text.forward.insert(text.forward.begin(), !inputs.empty() ? fmt::format("device = {}.device", inputs.front())
                                                              : "device = torch.get_default_device()");
  }
  text.parameters = inputs;
  if (writer.answer != nullptr) text.parameters.emplace_back("logits=False");
  return std::move(text);
}

}  // namespace weft::pytorch
