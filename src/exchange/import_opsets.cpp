// What each operator meant in older operator sets, and where an entry differs from ONNX's newest.

#include <algorithm>
#include <limits>

#include "core/fail.h"
#include "exchange/import_call.h"

namespace weft::importing {
namespace {

bool lists(std::string_view names, std::string_view name) {
  return fmt::format(" {} ", names).find(fmt::format(" {} ", name)) != std::string::npos;
}

/// The operators that took on the meaning which they have in the oldest supported set, by the set in which they did.
constexpr std::pair<Index, std::string_view> early_changes[] = {
    {2, "GlobalLpPool LpPool Pad Split"},
    {4, "Concat"},
    {5, "Reshape"},
    {6,
     "Abs Cast Ceil Clip Elu Exp Floor HardSigmoid InstanceNormalization LeakyRelu Log Max Mean Min Neg Reciprocal "
     "Relu "
     "Selu Sigmoid Sqrt Sum Tanh Tile"},
    {7,
     "Add And AveragePool BatchNormalization Div Dropout Equal GRU Gemm Greater LSTM Less Mul Or PRelu Pow RNN Sub "
     "Upsample Xor"},
};

/// An attribute that became an input in the operator set `since`.
struct Move {
  std::string_view types;
  Index since;
  std::string_view attribute;
  std::size_t position;
  std::optional<double> default_value{};
};

constexpr double largest_float = std::numeric_limits<float>::max();
constexpr Move moves[] = {
    {"Clip", 11, "min", 1, -largest_float},
    {"Clip", 11, "max", 2, largest_float},
    {"DFT", 20, "axis", 2, 1},
    {"Dropout", 12, "ratio", 1},
    {"Pad", 11, "pads", 1},
    {"Pad", 11, "value", 2},
    {"ReduceSum Squeeze Unsqueeze", 13, "axes", 1},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare", 18,
     "axes", 1},
    {"Slice", 10, "starts", 1},
    {"Slice", 10, "ends", 2},
    {"Slice", 10, "axes", 3},
    {"Split", 13, "split", 1},
    {"TopK", 10, "k", 1},
};

void apply_move(Builder& builder, const Move& move, OnnxCall& call) {
  std::optional<AttributeValue> value = call.take(std::string(move.attribute));
  if (!value && move.default_value) value = *move.default_value;
  const Operator* const entry = entry_for(call.type);
  if (!value || entry == nullptr) return;
  const std::string_view name =
      entry->onnx->inputs.empty() ? entry->inputs.at(move.position).name : entry->onnx->inputs.at(move.position);
  const bool is_only_port = std::ranges::count(entry->inputs, name, &Port::name) > 0 &&
                            std::ranges::count(entry->attributes, name, &Attribute::name) == 0;
  if (!is_only_port) {
    call.settled[std::string(name)] = *value;
    return;
  }
  const std::string constant = builder.add(fmt::format("{}.{}", call.id, name), "Constant", {}, {{"value", *value}});
  call.inputs.resize(std::max(call.inputs.size(), move.position + 1));
  call.inputs[move.position] = builder.add(constant + ".cast", "CastLike", {constant, call.input(0)});
}

/// Upsample, and Resize before set 11. The nearest element is the one before when enlarging, and after when shrinking.
Sources add_old_resize(Builder& builder, OnnxCall call) {
  const bool may_shrink = call.type == "Resize";
  std::string x = call.input(0);
  std::string scales = call.input(1);
  if (call.opset < 9 && call.attributes.contains("scales")) call.settled["scales"] = *call.take("scales");
  const bool is_nearest = to_string(call.attributes.try_emplace("mode", "nearest").first->second) == "nearest";
  const Tensor known = builder.stored(scales);
  const auto shrinks = [](double scale) { return scale < 1; };
  call.type = "Resize";
  call.settled["coordinate_transformation_mode"] = "asymmetric";
  if (may_shrink && is_nearest && (!known.defined() || std::ranges::any_of(known.to_vector<double>(), shrinks))) {
    OnnxCall shrinking = call;
    shrinking.id = builder.draft().fresh_id(call.id + ".shrunk");
    shrinking.inputs = {x, "", builder.add(call.id + ".down", "Clip", {scales}, {{"max", 1.0}})};
    shrinking.settled["nearest_mode"] = "ceil";
    x = add_by_form(builder, std::move(shrinking)).at(0);
    scales = builder.add(call.id + ".up", "Clip", {scales}, {{"min", 1.0}});
  }
  call.inputs = {x, "", scales};
  call.settled["nearest_mode"] = "floor";
  return add_by_form(builder, std::move(call));
}

/// Before set 21 the scale and the bias have an entry for each group, and not for each channel.
Sources add_old_group_norm(Builder& builder, OnnxCall call) {
  const std::optional<AttributeValue> groups = call.take("num_groups");
  if (!groups || !std::holds_alternative<Index>(*groups) || call.inputs.empty()) fail("it needs x and num_groups");
  const std::string x = call.inputs[0];
  const std::string id = std::exchange(call.id, builder.draft().fresh_id(call.id + ".normalized"));
  call.inputs[0] =
      builder.add(id + ".groups", "Reshape", {x}, {{"shape", std::vector<Index>{0, std::get<Index>(*groups), -1}}});
  call.type = "InstanceNormalization";
  const Sources normalized = add_by_form(builder, std::move(call));
  const std::string shape = builder.add(id + ".shape", "Shape", {x});
  return {
      builder.add({.id = id, .operator_name = "Reshape", .inputs = {normalized.at(0)}, .wires = {{"shape", shape}}})};
}

void adjust_batch_norm(OnnxCall& call) {
  // The statistics' shapes tell whether each position has its own.
  if (call.opset < 9) call.take("spatial");
  if (call.opset < 14 && call.outputs > 1) call.attributes["training_mode"] = true;
  const auto momentum = call.attributes.find("momentum");
  if (momentum == call.attributes.end() || !std::holds_alternative<double>(momentum->second)) return;
  momentum->second = shortest_double(static_cast<float>(1 - std::get<double>(momentum->second)));
}

void adjust(OnnxCall& call) {
  if (call.type == "BatchNormalization") adjust_batch_norm(call);
  if (call.opset < 13 && lists("Softmax LogSoftmax Hardmax", call.type)) {
    const AttributeValue& axis = call.attributes.try_emplace("axis", Index{1}).first->second;
    if (axis != AttributeValue(Index{-1})) call.settled["flatten"] = true;
  }
  if (call.type == "Scatter") call.type = "ScatterElements";
  if (call.type == "RoiAlign" && call.opset < 16) {
    call.attributes.try_emplace("coordinate_transformation_mode", "output_half_pixel");
  }
  if (call.type == "GridSample" && call.opset < 20 && call.attributes.contains("mode")) {
    const std::string mode = to_string(call.attributes["mode"]);
    if (mode.starts_with("bi")) call.attributes["mode"] = mode.substr(2);
  }
  if (call.type == "Split" && call.input(1).empty() && !call.settled.contains("split")) {
    call.attributes.try_emplace("num_outputs", static_cast<Index>(call.outputs));
  }
}

}  // namespace

bool is_supported(std::string_view type) { return entry_for(type) != nullptr || lists("Loop Scatter Upsample", type); }

Sources add_call(Builder& builder, OnnxCall call) {
  for (const auto& [since, types] : early_changes) {
    if (call.opset < since && lists(types, call.type)) {
      fail("its meaning in operator set {} is not supported: convert the file to a set from {} to {}", call.opset,
           oldest_opset, newest_opset);
    }
  }
  for (const Move& move : moves) {
    if (call.opset < move.since && lists(move.types, call.type)) apply_move(builder, move, call);
  }
  adjust(call);
  const auto is_before = [&](Index opset, std::string_view types) {
    return call.opset < opset && lists(types, call.type);
  };
  if (call.type == "Loop") return add_loop(builder, std::move(call));
  if (call.type == "Upsample" || is_before(11, "Resize")) return add_old_resize(builder, std::move(call));
  if (is_before(9, "Scan")) return add_batched_scan(builder, std::move(call));
  if (is_before(21, "GroupNormalization")) return add_old_group_norm(builder, std::move(call));
  const bool mask_has_type_of_x = is_before(10, "Dropout") && call.outputs > 1;
  Sources results = add_by_form(builder, std::move(call));
  if (mask_has_type_of_x) results[1] = builder.add(results[0] + ".mask", "CastLike", {results[1], results[0]});
  return results;
}

}  // namespace weft::importing
