#include "weft/exchange/onnx_export.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "exchange/export_check.h"
#include "exchange/export_graph.h"
#include "exchange/export_scope.h"
#include "exchange/free_sizes.h"
#include "exchange/join_graphs.h"
#include "exchange/onnx_columns.h"
#include "exchange/onnx_data_file.h"
#include "exchange/onnx_kernels.h"
#include "exchange/onnx_notes.h"
#include "exchange/probed_survey.h"
#include "exchange/table_model.h"
#include "model/context.h"
#include "weft/exchange/onnx_import.h"
#include "weft/io/atomic_file.h"

namespace weft {
namespace {

using namespace exporting;

void write_metadata(const TextMap& metadata, onnx::ModelProto& model) {
  for (const auto& [key, text] : metadata) {
    if (key == onnx_notes::doc_string) {
      model.set_doc_string(text);
    } else if (key == onnx_notes::model_domain) {
      model.set_domain(text);
    } else if (key == onnx_notes::model_version) {
      Index version = 0;
      std::from_chars(text.data(), text.data() + text.size(), version);
      model.set_model_version(version);
    } else if (!key.starts_with(onnx_notes::output_type) && key != rows_key && key != front_key) {
      onnx::StringStringEntryProto& entry = *model.add_metadata_props();
      entry.set_key(key);
      entry.set_value(text);
    }
  }
}

/// Each size is a number, a free size's name, or else left open.
onnx::ValueInfoProto declare(const Value& value, const std::vector<Probe>& probes) {
  onnx::ValueInfoProto declared = declaration(value.name, value.type);
  onnx::TensorShapeProto& shape = *declared.mutable_type()->mutable_tensor_type()->mutable_shape();
  for (int axis = 0; axis < value.rank; ++axis) {
    auto& size = *shape.add_dim();
    if (value.size(axis)) size.set_dim_value(*value.size(axis));
    for (const auto& free : value.size(axis) ? Probe() : probes.front()) {
      const auto is_it = [&](const Shape& sizes, const Probe& probe) { return sizes[axis] == probe.at(free.first); };
      if (!size.has_dim_param() && std::ranges::equal(value.shapes, probes, is_it)) size.set_dim_param(free.first);
    }
  }
  return declared;
}

class Exporter {
 public:
  /// Without an `original`, the design itself is what the file must agree with.
  Exporter(const WeightedDesign& weighted, const ExportOptions& options, TensorFunction original)
      : metadata_(weighted.design.metadata),
        draft_(join_graphs(weighted, weighted.design.set_named(options.set), options.variables)),
        original_(std::move(original)) {
    for_each_node(draft_.graph, [&](const Graph::Node& node) {
      if (is_foreign(node)) foreign_.insert(node.operator_name);
    });
    if (foreign_.empty()) draft_.prune();
    if (!options.takes_matrix) columns_ = columns_taken(draft_.graph, metadata_);
  }

  /// The bytes of a file that has passed its check.
  std::string checked_bytes(DataFile& data) {
    const std::vector<Sample> samples = sample();
    std::string bytes = write(samples, data).SerializeAsString();
    in_context("the file would not match the original", [&] {
      const WeightedDesign imported = parse_onnx(bytes, data.folder());
      require_same_outputs(imported, original_, samples, precision_);
    });
    if (!data.path().empty())
      report.notes.push_back(fmt::format("Its weights are in {}, which must stay beside it", data.path().string()));
    for (const Sample& sample : samples) report.batches.push_back(sample.batch);
    if (free_sizes_of(draft_.graph.inputs).empty()) report.batches.clear();
    report.is_compared = !samples.empty();
    if (!samples.empty() && std::ranges::count(samples.back().is_random, true) > 0) {
      report.notes.emplace_back("Outputs that are drawn at random were compared only in their types");
    }
    return bytes;
  }

  ExportReport report;

 private:
  std::vector<Sample> sample() {
    if (!foreign_.empty()) {
      report.notes.push_back(
          fmt::format("Only its structure was checked, since Weft cannot run {}", fmt::join(foreign_, ", ")));
      return {};
    }
    if (!original_) {
      const Network network(draft_.graph, draft_.state());
      network.eval();
      original_ = [network](std::span<const Tensor> inputs) { return network.run(inputs); };
    }
    std::string refusal;
    std::vector<Sample> samples = take_samples(original_, draft_.graph.inputs, refusal);
    if (samples.empty())
      report.notes.push_back("Only its structure was checked, since it refuses made-up inputs: " + refusal);
    return samples;
  }

  onnx::ModelProto write(const std::vector<Sample>& samples, DataFile& data) {
    const Wiring wiring = wire(draft_.graph);
    ProbedSurvey probed(wiring, draft_.weights, draft_.graph.inputs);
    const std::vector<Probe>& probes = probed.probes;
    Survey& survey = probed.survey;
    for (const Sample& sample : samples) {
      if (std::ranges::all_of(survey.slots, [](const Known& known) { return known.type.has_value(); })) break;
      survey_by_running(wiring, draft_.weights, sample.inputs, survey);
    }

    onnx::ModelProto model;
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.set_name(draft_.graph.name.empty() ? "main" : draft_.graph.name);
    OnnxBuilder builder(graph);
    builder.need_opset("", base_opset);
    std::vector<Value> arguments;
    std::optional<onnx::GraphProto> front;
    for (const Graph::Input& input : draft_.graph.inputs) {
      Value& argument = arguments.emplace_back(Value{probed.inputs[arguments.size()], input.name});
      onnx::ValueInfoProto& declared = *graph.add_input() = declare(argument, probes);
      declare_input(input, declared);
      if (columns_) front = column_front(*columns_, declared);
      argument.name = front ? reserve_names(*front, builder) : builder.fresh_name(input.name);
      declared.set_name(argument.name);
    }
    std::vector<std::string> names;
    for (const Graph::Output& output : draft_.graph.outputs) names.push_back(name_for(output, builder));
    const std::vector<Value> outputs = write_graph(builder, wiring, survey, arguments);
    for (const Value& output : outputs)
      *graph.add_output() = declare_output({output, names[graph.output_size()]}, probes);
    builder.finish(outputs, data);
    describe(builder, model);
    if (front) put_column_front(model, *front);
    report.nodes = graph.node_size();
    return model;
  }

  /// Gives the name of the front's output.
  static std::string reserve_names(const onnx::GraphProto& front, OnnxBuilder& builder) {
    for (const auto& input : front.input()) builder.fresh_name(input.name());
    for (const auto& node : front.node()) builder.fresh_name(node.name());
    return builder.fresh_name(front.output(0).name());
  }

  /// Sizes that were tried at equal values keep their own names.
  void declare_input(const Graph::Input& input, onnx::ValueInfoProto& declared) {
    auto& shape = *declared.mutable_type()->mutable_tensor_type()->mutable_shape();
    for (int axis = 0; const Dimension& size : input.shape.value()) {
      if (const auto* name = std::get_if<std::string>(&size)) shape.mutable_dim(axis)->set_dim_param(*name);
      ++axis;
    }
    if (input.buffer.empty()) return;
    report.notes.push_back(fmt::format(R"(ONNX keeps nothing between runs: give input "{}" the last run's "{}")",
                                       input.name, input.buffer));
  }

  /// ONNX has one set of names for inputs and outputs.
  std::string name_for(const Graph::Output& output, OnnxBuilder& builder) {
    const bool is_input =
        output.source == output.name && std::ranges::count(draft_.graph.inputs, output.name, &Graph::Input::name) > 0;
    std::string name = is_input ? output.name : builder.fresh_name(output.name);
    if (name != output.name)
      report.notes.push_back(
          fmt::format(R"(Output "{}" is named "{}", since an input has its name)", output.name, name));
    return name;
  }

  onnx::ValueInfoProto declare_output(const Value& output, const std::vector<Probe>& probes) const {
    if (output.type) return declare(output, probes);
    onnx::ValueInfoProto declared = declaration(output.name, std::nullopt);
    const auto kept = metadata_.find(std::string(onnx_notes::output_type) + output.name);
    if (kept == metadata_.end() || !declared.mutable_type()->ParseFromString(onnx_notes::from_hex(kept->second))) {
      fail(
          "ONNX needs the type of output \"{}\", which only a run could tell, and the graph cannot be run on made-up "
          "inputs",
          output.name);
    }
    return declared;
  }

  void describe(const OnnxBuilder& builder, onnx::ModelProto& model) {
    report.opset = builder.opsets.at("");
    model.set_ir_version(ir_version_for(report.opset));
    model.set_producer_name("Weft");
    model.set_producer_version(WEFT_VERSION);
    for (const auto& [domain, version] : builder.opsets) {
      onnx::OperatorSetIdProto& imported = *model.add_opset_import();
      imported.set_domain(domain);
      imported.set_version(version);
    }
    write_metadata(metadata_, model);
    if (builder.rounded.empty()) return;
    precision_ = DType::float32;
    report.notes.push_back(fmt::format("Computed in float32, since ONNX Runtime lacks them in float64: {}",
                                       fmt::join(builder.rounded, ", ")));
  }

  const TextMap& metadata_;
  Draft draft_;
  TensorFunction original_;
  std::set<std::string> foreign_;
  /// Set if the file takes an input for each.
  std::optional<Schema> columns_;
  DType precision_ = DType::float64;
};

ExportReport export_checked(const std::filesystem::path& path, const WeightedDesign& weighted,
                            const ExportOptions& options, TensorFunction original,
                            std::size_t inline_limit = most_inline_bytes) {
  require_writable(path);
  DataFile data(path, inline_limit);
  ExportReport report;
  const std::string bytes = exporting_to(path, [&] {
    Exporter exporter(weighted, options, std::move(original));
    std::string checked = exporter.checked_bytes(data);
    report = exporter.report;
    return checked;
  });
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
  data.keep();
  return report;
}

}  // namespace

ExportReport exporting::export_onnx_within(std::size_t bytes, const std::filesystem::path& path,
                                           const WeightedDesign& weighted) {
  return export_checked(path, weighted, {}, {}, bytes);
}

ExportReport export_onnx(const std::filesystem::path& path, const WeightedDesign& weighted,
                         const ExportOptions& options) {
  return export_checked(path, weighted, options, {});
}

ExportReport export_onnx(const std::filesystem::path& path, const Model& model, const ExportOptions& options) {
  return export_checked(path, answering_design(model), options,
                        [&](std::span<const Tensor> rows) { return std::vector{model.predict(rows.front())}; });
}

ExportReport export_onnx(const std::filesystem::path& path, const TensorFunction& function,
                         const std::vector<Graph::Input>& inputs, const std::optional<Module>& module) {
  return export_checked(path, trace_design(function, inputs, module), {}, function);
}

}  // namespace weft
