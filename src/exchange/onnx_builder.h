#pragma once

#include <weft_onnx.pb.h>

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "exchange/onnx_data_file.h"
#include "exchange/survey.h"

namespace weft::exporting {

/// A value of the ONNX graph that is being written.
struct Value : Known {
  std::string name{};
};

/// Adds nodes and tensors to an ONNX graph and its bodies, under names that are all different.
class OnnxBuilder {
 public:
  explicit OnnxBuilder(onnx::GraphProto& main) : main_(main), current_(&main) {}

  /// `wish`, or if that is taken, something like it.
  std::string fresh_name(const std::string& wish);
  /// Its outputs are named after it.
  onnx::NodeProto& add(std::string_view type, const std::string& id, const std::vector<std::string>& inputs,
                       std::size_t outputs = 1);
  /// While `fill` runs, nodes go to a graph that becomes an attribute. `fill` gives the graph's outputs.
  onnx::AttributeProto body(std::string_view name, const std::function<std::vector<Value>(onnx::GraphProto&)>& fill);

  /// An initializer, which importers take for something to train.
  Value weight(const std::string& name, const Tensor& values);
  /// Something that they should leave alone.
  Value constant(const std::string& wish, const Tensor& values);

  /// Each leaves the value as it is if nothing is asked for.
  Value cast(const Value& value, std::optional<DType> type);
  /// A rank of 0 or 1.
  Value with_rank(const Value& value, std::optional<int> rank);

  void need_opset(const std::string& domain, Index version);
  /// Gives the main graph's outputs the names that it declares, and adds the tensors that are read.
  void finish(const std::vector<Value>& outputs, DataFile& data);

  std::map<std::string, Index> opsets;
  /// The operators whose float64 operands were rounded to float32.
  std::set<std::string> rounded;

 private:
  struct Stored {
    std::string name;
    Tensor values;
    bool is_initializer;
  };

  Value store(const std::string& wish, const Tensor& values, bool is_initializer);

  onnx::GraphProto& main_;
  onnx::GraphProto* current_;
  std::unordered_map<std::string, int> names_;
  std::vector<Stored> stored_;
  /// By type, shape and bytes.
  std::unordered_map<std::string, Value> small_constants_;
};

/// A value's declaration, with no shape.
onnx::ValueInfoProto declaration(const std::string& name, std::optional<DType> type);

}  // namespace weft::exporting
