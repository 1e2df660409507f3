#include "exchange/header_program.h"

#include <algorithm>
#include <limits>

#include "exchange/export_scope.h"
#include "exchange/free_sizes.h"
#include "exchange/header_folding.h"
#include "exchange/join_graphs.h"
#include "model/schema_format.h"
#include "tensor/trace.h"
#include "weft/autograd.h"
#include "weft/random.h"

namespace weft::header {
namespace {

void require_room(std::string_view what, double bytes) {
  if (bytes <= static_cast<double>(most_bytes)) return;
  fail("{} would take {:.0f} bytes, past a header's limit of {}: export to ONNX instead", what, bytes, most_bytes);
}

void require_room(const Port& port) {
  require_room(fmt::format("\"{}\"", port.name),
               static_cast<double>(port.shape.elements()) * static_cast<double>(size_of(port.type)));
}

/// A free size that leads an input is the batch, and becomes 1.
std::vector<Port> fix_sizes(std::vector<Graph::Input>& inputs) {
  Probe sizes;
  for (const std::string& name : free_sizes_of(inputs)) {
    const auto leads = [&](const Graph::Input& input) {
      return !input.shape->empty() && input.shape->front() == Dimension(name);
    };
    if (std::ranges::none_of(inputs, leads))
      fail("a header has fixed sizes, but \"{0}\" is free: give it one, as in --set {0}=32", name);
    sizes[name] = 1;
  }
  std::vector<Port> ports;
  for (const auto& [shape, type] : types_at(inputs, sizes)) {
    Graph::Input& input = inputs[ports.size()];
    input.shape = Dimensions(shape.begin(), shape.end());
    require_room(ports.emplace_back(input.name, shape, type));
  }
  return ports;
}

Capture capture_of(const Network& network, const std::vector<Port>& inputs) {
  std::vector<Tensor> arguments;
  for (const Port& input : inputs) arguments.push_back(Tensor::uninitialized(input.shape, input.type));
  Trace trace(Trace::Purpose::replay);
  for (Tensor& argument : arguments) argument = trace.add_argument(argument);
  try {
    return trace.finish(network(arguments));
  } catch (const UnknownValuesError& error) {
    const std::string_view message = error.what();
    fail("{}: a header has fixed shapes and steps, so export to ONNX instead",
         message.substr(0, message.find(", so it cannot")));
  }
}

std::optional<Schema> schema_in(const TextMap& metadata, const std::vector<Port>& inputs) {
  const auto columns = metadata.find("weft.columns");
  if (columns == metadata.end() || inputs.size() != 1) return std::nullopt;
  Schema schema = parse_schema(columns->second);
  // The design may have been edited since, or given a batch of several rows.
  const Port& input = inputs.front();
  const bool fits = input.type >= DType::float32 && input.shape.rank() > 1 && input.shape[0] == 1 &&
                    input.shape.from(1) == row_of(schema) && !schema.features.empty();
  return fits ? std::optional(std::move(schema)) : std::nullopt;
}

/// Brings made-up numbers to the columns' own ranges, where the answer depends on them, and leaves the first missing.
Tensor like_a_table(const Tensor& drawn, const Schema& schema, const Draft& draft) {
  std::vector<double> cells = drawn.to_vector<double>();
  const auto encoder = std::ranges::find(draft.graph.nodes, "EncodeColumns", &Graph::Node::operator_name);
  const std::size_t width = schema.features.size();
  const auto fitted = [&](std::string_view name, double otherwise) {
    const auto found = encoder == draft.graph.nodes.end() ? draft.weights.end()
                                                          : draft.weights.find(fmt::format("{}.{}", encoder->id, name));
    std::vector<double> values =
        found == draft.weights.end() ? std::vector<double>() : found->second.to_vector<double>();
    values.resize(width, otherwise);
    return values;
  };
  const std::vector<double> mean = fitted("mean", 0);
  const std::vector<double> deviation = fitted("deviation", 1);
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const bool is_category = schema.features[at % width].kind == Feature::Kind::category;
    cells[at] = is_category ? 0 : mean[at % width] + deviation[at % width] * cells[at] / 2;
  }
  if (encoder != draft.graph.nodes.end() && width > 1) cells.front() = std::numeric_limits<double>::quiet_NaN();
  return Tensor::from_values(cells, drawn.shape()).to(drawn.dtype());
}

std::optional<exporting::Sample> known_answer(const Network& network, const Draft& draft,
                                              const std::optional<Schema>& schema, ExportReport& report) {
  const auto run = [&](std::span<const Tensor> inputs) {
    seed(0);
    return network.run(inputs);
  };
  std::string refusal;
  std::vector<exporting::Sample> samples = exporting::take_samples(run, draft.graph.inputs, refusal);
  if (samples.empty()) {
    report.notes.push_back("It has no self_check, since the design refuses made-up inputs: " + refusal);
    return std::nullopt;
  }
  // The last has numbers of both signs, and the first only positive ones, which give no NaN in a logarithm.
  const auto has_nan = [](const Tensor& x) {
    return std::ranges::any_of(x.to_vector<double>(), [](double value) { return value != value; });
  };
  exporting::Sample& sample = std::ranges::any_of(samples.back().outputs, has_nan) ? samples.front() : samples.back();
  if (schema) {
    sample.inputs.front() = like_a_table(sample.inputs.front(), *schema, draft);
    sample.outputs = run(sample.inputs);
  }
  return std::move(sample);
}

void note_state(const Capture& capture, const Draft& draft, ExportReport& report) {
  for (const Graph::Input& input : draft.graph.inputs) {
    if (input.buffer.empty()) continue;
    report.notes.push_back(fmt::format(R"(A header keeps nothing between runs: give input "{}" the last run's "{}")",
                                       input.name, input.buffer));
  }
  for (const InputSource& source : capture.inputs) {
    if (!source.is_written) continue;
    if (source.storage != random_state().state().storage)
      fail("it assigns to a {} tensor, but a header keeps nothing between runs", source.layout.shape);
    report.notes.emplace_back("A header keeps nothing between runs, so each draws the random numbers of seed 0");
  }
}

}  // namespace

Program program_of(const WeightedDesign& weighted, const ExportOptions& options, ExportReport& report) {
  const ExportScope scope;
  const NoGradients no_history;
  Draft draft = join_graphs(weighted, weighted.design.set_named(options.set), options.variables);
  if (draft.graph.outputs.empty()) fail("the design has no output");
  draft.prune();
  Program program{.inputs = fix_sizes(draft.graph.inputs)};
  program.schema = schema_in(weighted.design.metadata, program.inputs);
  const Network network(draft.graph, draft.state());
  network.eval();
  report.nodes = std::ssize(draft.graph.nodes);

  seed(0);
  const Capture capture = capture_of(network, program.inputs);
  note_state(capture, draft, report);
  for (const ir::NodeId output : capture.program.outputs) {
    const ir::Node& node = capture.program[output];
    require_room(program.outputs.emplace_back(draft.graph.outputs[program.outputs.size()].name, node.shape, node.type));
  }
  Folded folded = fold_weights(capture, std::ssize(program.inputs));
  program.code = printer::print_serial(folded.program, std::move(folded.stored));
  double work = 0;
  double weights = 0;
  for (const auto& [type, elements] : program.code.work)
    work += static_cast<double>(elements) * static_cast<double>(size_of(type));
  for (const auto& [type, bytes] : program.code.weights) weights += static_cast<double>(bytes.size());
  require_room("its weights and working memory", work + weights);
  program.known = known_answer(network, draft, program.schema, report);
  return program;
}

}  // namespace weft::header
