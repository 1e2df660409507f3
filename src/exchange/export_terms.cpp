#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "exchange/export_call.h"
#include "ops/entry.h"
#include "ops/noted_call.h"
#include "ops/window.h"

// Where the catalogue is more generous than ONNX or its runtimes, or an attribute needs a later operator set.
namespace weft::exporting {
namespace {

using List = std::vector<Index>;

template <class T>
T setting(const ExportCall& call, std::string_view name, T otherwise = {}) {
  const auto found = call.attributes.find(name);
  const T* value = found == call.attributes.end() ? nullptr : std::get_if<T>(&found->second);
  return value != nullptr ? *value : otherwise;
}

/// True too for an input that is left out, or whose rank is not known.
bool has_rank(const ExportCall& call, std::size_t port, int rank) {
  return !call.has_input(port) || call.inputs[port].rank.value_or(rank) == rank;
}

bool has_type(const ExportCall& call, std::size_t port, std::initializer_list<DType> types) {
  return !call.has_input(port) || !call.inputs[port].type || std::ranges::count(types, *call.inputs[port].type) > 0;
}

bool are_vectors_after_first(ExportCall& call) {
  for (std::size_t port = 1; port < call.inputs.size(); ++port) {
    if (!has_rank(call, port, 1)) return false;
  }
  return true;
}

void need_opset(ExportCall& call, Index opset) { call.opset = std::max(call.opset, opset); }

/// Gives true, for a rule to return.
bool doubt_if(ExportCall& call, bool condition) {
  call.is_doubtful |= condition;
  return true;
}

/// For an attribute that came with a later operator set.
void need_unless_default(ExportCall& call, const char* name, Index opset) {
  if (call.is_default(name)) {
    call.attributes.erase(name);
  } else {
    need_opset(call, opset);
  }
}

bool is_all(const List& list, Index value) { return std::ranges::count(list, value) == std::ssize(list); }

std::optional<Shape> spatial_sizes(const Known& known) {
  if (!known.rank) return std::nullopt;
  Shape sizes;
  for (int axis = 2; axis < *known.rank; ++axis) {
    if (!known.size(axis)) return std::nullopt;
    sizes.push_back(*known.size(axis));
  }
  return sizes;
}

/// Gives the window's lists an entry for each spatial axis, and spells its padding as pads wherever sizes allow.
bool spell_window(ExportCall& call, std::optional<std::size_t> filters_port, std::optional<int> spatial_axes = {},
                  bool keeps_same = false) {
  Attributes& attributes = call.attributes;
  if (filters_port && call.has_input(*filters_port)) {
    if (const auto sizes = spatial_sizes(call.inputs[*filters_port]))
      attributes["kernel"].emplace<List>(sizes->begin(), sizes->end());
  }
  if (attributes.contains("stride") && setting<List>(call, "stride").empty())
    attributes.at("stride") = value_of(attributes, "kernel");
  std::size_t axes = 1;
  for (const char* name : {"kernel", "stride", "dilation"}) axes = std::max(axes, setting<List>(call, name).size());
  if (spatial_axes || call.inputs[0].rank) axes = spatial_axes ? *spatial_axes : *call.inputs[0].rank - 2;
  for (const char* name : {"kernel", "stride", "dilation", "padding", "output_padding"}) {
    if (const List list = setting<List>(call, name); list.size() == 1) attributes[name].emplace<List>(axes, list[0]);
  }
  Padding padding = padding_of(call.entry->name, {.inputs = {}, .attributes = attributes});
  const std::optional<Shape> sizes = spatial_sizes(call.inputs[0]);
  List pads(padding.begin(), padding.end());
  if (padding.kind() == Padding::Kind::even) pads.insert(pads.end(), padding.begin(), padding.end());
  if (padding.is_same() && !keeps_same && sizes && attributes.contains("kernel")) {
    const Sliding window(call.entry->name, with_leading(1, 1, *sizes), setting<List>(call, "kernel"),
                         setting<List>(call, "stride", {1}), padding, setting<List>(call, "dilation", {1}));
    pads.assign(window.before.begin(), window.before.end());
    pads.insert(pads.end(), window.after.begin(), window.after.end());
    padding = 0;
  }
  for (const char* name : {"padding", "pads", "auto_pad", "channels", "bias"}) attributes.erase(name);
  if (!is_all(pads, 0)) attributes.emplace("pads", pads);
  if (padding.is_same())
    attributes.emplace("auto_pad", padding.kind() == Padding::Kind::same ? "SAME_UPPER" : "SAME_LOWER");
  for (const auto& [name, neutral] : {std::pair("stride", 1), {"dilation", 1}, {"output_padding", 0}}) {
    if (is_all(setting<List>(call, name), neutral)) attributes.erase(name);
  }
  // ONNX Runtime does not dilate where it works out the padding.
  return doubt_if(call, padding.is_same() && attributes.contains("dilation"));
}

bool convolution(ExportCall& call) { return has_rank(call, 2, 1) && spell_window(call, 1); }

bool transposed_convolution(ExportCall& call) {
  // Runtimes disagree on the padding that a wanted size implies.
  const bool has_size = !setting<List>(call, "output_shape").empty() ||
                        padding_of(call.entry->name, {.inputs = {}, .attributes = call.attributes}).is_same();
  if (has_size) return doubt_if(call, true) && has_rank(call, 2, 1) && spell_window(call, 1, {}, /*keeps_same=*/true);
  if (!convolution(call)) return false;
  const List extra = setting<List>(call, "output_padding");
  return extra.empty() || std::ranges::equal(extra, setting<List>(call, "stride", List(extra.size(), 1)), std::less{});
}

bool pooling(ExportCall& call) {
  if (!spell_window(call, std::nullopt)) return false;
  const List kernel = setting<List>(call, "kernel");
  const List pads = setting<List>(call, "pads", List(2 * kernel.size()));
  const List stride = setting<List>(call, "stride", List(kernel.size(), 1));
  if (pads.size() != 2 * kernel.size() || stride.size() != kernel.size()) return false;
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    const Index after = pads[kernel.size() + axis];
    if (std::max(pads[axis], after) >= kernel[axis]) return false;
    // Before then, a last window that starts in the padding was kept.
    if (setting<bool>(call, "ceil_mode") && after + stride[axis] > kernel[axis]) need_opset(call, 22);
  }
  if (call.type() == "AveragePool" && call.attributes.contains("dilation")) need_opset(call, 19);
  // ONNX Runtime counts the cells that overhang the padding.
  return doubt_if(
      call, setting<bool>(call, "ceil_mode") && (call.type() == "LpPool" || setting<bool>(call, "count_include_pad")));
}

bool batch_normalization(ExportCall& call) {
  call.attributes["momentum"] = 1 - setting<double>(call, "momentum");
  call.attributes.erase("per_activation");
  const bool trains = setting<bool>(call, "training_mode");
  if (trains) call.results.resize(3);
  return are_vectors_after_first(call) && (trains || call.results.size() == 1);
}

bool recurrence(ExportCall& call) {
  if (const auto size = call.inputs[2].size(2)) call.attributes["hidden_size"] = *size;
  // ONNX Runtime lacks the layout with the batch first.
  return has_rank(call, 0, 3) && doubt_if(call, setting<bool>(call, "layout"));
}

bool clip(ExportCall& call) {
  const auto is_single = [&](std::size_t port) {
    return !call.has_input(port) || !call.inputs[port].rank || call.inputs[port].has_one_element();
  };
  return is_single(1) && is_single(2) && std::ranges::all_of(call.inputs, [&](const Value& bound) {
           return bound.rank <= call.inputs[0].rank || !call.inputs[0].rank;
         });
}

bool split(ExportCall& call) {
  Index parts = std::max<Index>(std::ssize(setting<List>(call, "split")), setting<Index>(call, "num_outputs"));
  if (call.wires.contains("split")) parts = call.wires.at("split").size(0).value_or(0);
  call.results.resize(std::max<std::size_t>(call.results.size(), parts));
  if (!call.attributes.contains("num_outputs") || !call.inputs[0].rank) return true;
  const int rank = *call.inputs[0].rank;
  const std::optional<Index> size = call.inputs[0].size(static_cast<int>(setting<Index>(call, "axis") + rank) % rank);
  // ONNX Runtime refuses an empty last part.
  return doubt_if(call, size && (*size + parts - 1) / parts * (parts - 1) >= *size);
}

bool quantization(ExportCall& call) {
  using enum DType;
  const bool quantizes = call.type() == "QuantizeLinear";
  need_unless_default(call, "block_size", 21);
  need_unless_default(call, "output_dtype", quantizes ? 21 : 23);
  if (quantizes) need_unless_default(call, "precision", 23);
  call.attributes.erase("saturate");
  doubt_if(call, call.attributes.contains("precision"));
  const DType whole = (quantizes ? call.results[0].type : call.inputs[0].type).value_or(uint8);
  const DType real = (quantizes ? call.inputs[0].type : call.results[0].type).value_or(float32);
  if (real == float16) need_opset(call, 19);
  if (size_of(whole) == 2) need_opset(call, 21);
  const bool is_axial = call.inputs[1].rank.value_or(0) <= 1 || call.attributes.contains("block_size");
  return is_axial && (real == float32 || real == float16) && has_type(call, 1, {real}) && has_type(call, 2, {whole}) &&
         is_integer(whole) && (size_of(whole) <= 2 || (whole == int32 && !quantizes && !call.has_input(2)));
}

/// ONNX Runtime has the products of unsigned bytes, with a zero point and a scale for each whole tensor.
bool quantized_product(ExportCall& call) {
  const bool has_scales = call.type().starts_with("QLinear");
  const std::size_t second = has_scales ? 3 : 1;
  if (call.type().ends_with("Conv") || call.type() == "ConvInteger") {
    if (!spell_window(call, second) || !has_rank(call, 8, 1)) return false;
  }
  if (call.inputs[0].shapes.empty()) return true;
  for (std::size_t port = 0; port < std::min<std::size_t>(call.inputs.size(), 8); ++port) {
    const bool is_scale = has_scales && (port == 1 || port == 4 || port == 6);
    const bool is_factor = port == 0 || port == second;
    if (!call.has_input(port)) {
      if (has_scales) return false;
    } else if (!has_type(call, port, {is_scale ? DType::float32 : call.inputs[0].type.value()}) ||
               (!is_factor && (!call.inputs[port].has_one_element() || call.inputs[port].rank > 1))) {
      return false;
    }
  }
  return size_of(call.inputs[0].type.value()) == 1 && (!has_scales || call.inputs.size() >= 8);
}

/// ONNX Runtime interpolates only along the last two axes of a batch of images.
bool resize(ExportCall& call) {
  const auto coordinates = setting<std::string>(call, "coordinate_transformation_mode");
  if (coordinates == "half_pixel_symmetric") need_opset(call, 19);
  const Known& x = call.inputs[0];
  const Known& y = call.results[0];
  if (auto* axes = call.attributes.contains("axes") ? std::get_if<List>(&call.attributes.at("axes")) : nullptr) {
    // A negative one can crash the runtime.
    for (Index& axis : *axes) axis += axis < 0 ? x.rank.value_or(0) : 0;
  }
  const bool keeps_images = has_rank(call, 0, 4) && x.size(0) == y.size(0) && x.size(1) == y.size(1);
  // A size that is nearly whole is rounded one way by the runtime, and the other by ONNX's checker.
  const auto is_nearly_whole = [&](double scale, int axis) {
    const double size = scale * static_cast<double>(x.size(axis).value_or(0));
    return size != std::round(size) && std::abs(size - std::round(size)) < 1e-3;
  };
  for (const double scale : setting<std::vector<double>>(call, "scales")) {
    for (int axis = 0; axis < x.rank; ++axis) doubt_if(call, is_nearly_whole(scale, axis));
  }
  doubt_if(call, setting<std::string>(call, "mode") != "nearest" && !keeps_images);
  return coordinates != "tf_half_pixel_for_nn";
}

bool is_doubtful_unless_images(ExportCall& call) { return doubt_if(call, !has_rank(call, 0, 4)); }

/// For a table that is better stored.
bool is_always_doubtful(ExportCall& call) { return doubt_if(call, true); }

bool draws_wide_floats(ExportCall& call) { return call.results[0].type.value_or(DType::float32) >= DType::float32; }

bool has_floating_result(ExportCall& call) { return is_floating(call.results[0].type.value_or(DType::float32)); }

template <std::size_t count>
bool with_results(ExportCall& call) {
  call.results.resize(count);
  return true;
}

bool without_8_bit_floats(ExportCall& call) {
  call.attributes.erase("saturate");
  call.attributes.erase("round_mode");
  return true;
}

using Rule = bool (*)(ExportCall&);

const std::unordered_map<std::string_view, Rule>& rules() {
  static const std::unordered_map<std::string_view, Rule> by_type{
      {"Conv", convolution},
      {"ConvTranspose", transposed_convolution},
      {"DeformConv", [](ExportCall& call) { return is_doubtful_unless_images(call) && spell_window(call, 1); }},
      {"AveragePool", pooling},
      {"LpPool", pooling},
      {"MaxPool", pooling},
      {"MaxUnpool",
       [](ExportCall& call) {
         return doubt_if(call, !call.is_default("output_shape")) && spell_window(call, std::nullopt);
       }},
      {"Col2Im",
       [](ExportCall& call) {
         const std::size_t axes = setting<List>(call, "image_shape").size();
         return axes == 0 ? call.is_default("stride") && call.is_default("dilation") && spell_window(call, std::nullopt)
                          : spell_window(call, std::nullopt, static_cast<int>(axes));
       }},
      {"BatchNormalization", batch_normalization},
      {"InstanceNormalization", are_vectors_after_first},
      {"GroupNormalization",
       [](ExportCall& call) { return call.inputs[1].size(0) == call.inputs[0].size(1) || !call.inputs[0].size(1); }},
      {"GRU", recurrence},
      {"LSTM", recurrence},
      {"RNN", recurrence},
      {"Gemm", [](ExportCall& call) { return has_rank(call, 0, 2) && has_rank(call, 1, 2); }},
      {"Clip", clip},
      {"ConstantOfShape",
       [](ExportCall& call) { return call.attributes.erase("type") > 0 && !call.wires.contains("value"); }},
      {"Split", split},
      {"TopK", with_results<2>},
      {"DynamicQuantizeLinear", with_results<3>},
      {"Cast", without_8_bit_floats},
      {"CastLike", without_8_bit_floats},
      {"RandomNormal", draws_wide_floats},
      {"RandomNormalLike", draws_wide_floats},
      {"RandomUniform", draws_wide_floats},
      {"RandomUniformLike", draws_wide_floats},
      {"QuantizeLinear", quantization},
      {"DequantizeLinear", quantization},
      {"ConvInteger", quantized_product},
      {"MatMulInteger", quantized_product},
      {"QLinearConv", quantized_product},
      {"QLinearMatMul", quantized_product},
      {"OneHot", [](ExportCall& call) { return call.has_input(1); }},
      {"Mod",
       [](ExportCall& call) {
         return setting<bool>(call, "fmod") == has_floating_result(call) || !call.results[0].type;
       }},
      {"Squeeze", [](ExportCall& call) { return !setting<List>(call, "axes", {0}).empty(); }},
      {"Range",
       [](ExportCall& call) {
         call.attributes.erase("stash_type");
         return true;
       }},
      {"Pad",
       [](ExportCall& call) {
         if (setting<std::string>(call, "mode") == "wrap") need_opset(call, 19);
         return setting<std::string>(call, "mode") != "symmetric";
       }},
      {"Resize", resize},
      {"GridSample", is_doubtful_unless_images},
      {"AffineGrid",
       [](ExportCall& call) {
         const List size = setting<List>(call, "size");
         return doubt_if(call, size.size() > 2 && std::count(size.begin() + 2, size.end(), 1) > 0);
       }},
      {"RoiAlign", [](ExportCall& call) { return has_rank(call, 1, 2) && has_rank(call, 2, 1); }},
      {"LRN",
       [](ExportCall& call) { return doubt_if(call, !has_rank(call, 0, 4) || setting<Index>(call, "size") % 2 == 0); }},
      {"Dropout", [](ExportCall& call) { return doubt_if(call, setting<double>(call, "probability") == 1); }},
      {"Einsum",
       [](ExportCall& call) {
         return doubt_if(call, setting<std::string>(call, "equation").find('.') != std::string::npos);
       }},
      {"Attention",
       [](ExportCall& call) {
         if (call.has_input(6)) need_opset(call, 24);
         return doubt_if(call, call.has_input(3) || call.results.size() > 3);
       }},
      {"DFT", [](ExportCall& call) { return doubt_if(call, call.inputs[0].rank == 2); }},
      {"STFT", [](ExportCall& call) { return doubt_if(call, call.inputs[0].size(2) == 2); }},
      {"BlackmanWindow", is_always_doubtful},
      {"HammingWindow", is_always_doubtful},
      {"HannWindow", is_always_doubtful},
      {"MelWeightMatrix", is_always_doubtful},
  };
  return by_type;
}

bool is_port(const Operator& entry, std::string_view name) {
  return std::ranges::count(entry.inputs, name, &Port::name) > 0;
}

/// Whether ONNX's node has a place for all that the call was given.
bool fits_form(const ExportCall& call) {
  const Operator& entry = *call.entry;
  const OnnxForm& form = *entry.onnx;
  const auto lists = [&](const std::vector<std::string_view>& names, const Attribute& attribute) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      return name == attribute.name ||
             (!is_port(entry, name) && &attribute_named(entry.name, entry.attributes, name) == &attribute);
    });
  };
  for (std::size_t port = 0; port < entry.inputs.size() && !form.inputs.empty(); ++port) {
    if (call.has_input(port) && std::ranges::count(form.inputs, entry.inputs[port].name) == 0) return false;
  }
  return std::ranges::all_of(entry.attributes, [&](const Attribute& attribute) {
    const bool is_input = form.inputs.empty() ? is_port(entry, attribute.name) : lists(form.inputs, attribute);
    return is_input || call.is_default(attribute.name) ||
           (lists(form.attributes, attribute) && !call.wires.contains(attribute.name));
  });
}

}  // namespace

bool ExportCall::is_default(std::string_view name) const {
  const auto given = attributes.find(name);
  if (given == attributes.end()) return !wires.contains(name);
  return attribute_named(entry->name, entry->attributes, name).default_value == given->second;
}

bool put_in_onnx_terms(ExportCall& call) {
  const OnnxKernel* kernel = onnx_kernel(call.type());
  if (!call.entry->onnx || kernel == nullptr) return false;
  call.opset = kernel->opset;
  const auto is_empty = [](const Known& known) {
    return !known.shapes.empty() && known.shapes.front().elements() == 0;
  };
  // Many of the runtime's kernels mishandle empty tensors. A Tile would become an Expand that it wrongly drops.
  doubt_if(call, call.type() != "Tile" &&
                     (std::ranges::any_of(call.inputs, is_empty) || std::ranges::any_of(call.results, is_empty)));
  const auto rule = rules().find(call.type());
  return (rule == rules().end() || rule->second(call)) && fits_form(call);
}

}  // namespace weft::exporting
