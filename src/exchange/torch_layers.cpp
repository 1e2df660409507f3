#include <algorithm>

#include "core/fail.h"
#include "exchange/python_text.h"
#include "exchange/torch_call.h"
#include "ops/entry.h"
#include "ops/window.h"

namespace weft::pytorch {
namespace {

bool is_all(const Shape& entries, Index value) { return std::ranges::count(entries, value) == entries.rank(); }

/// One number if all axes have it.
std::string per_axis(const Shape& entries) {
  return is_all(entries, entries[0]) ? std::to_string(entries[0]) : fmt::format("({})", fmt::join(entries, ", "));
}

/// A keyword argument, or nothing at PyTorch's default.
std::string unless_all(std::string_view keyword, const Shape& entries, Index usual) {
  return is_all(entries, usual) ? "" : fmt::format(", {}={}", keyword, per_axis(entries));
}

class LayerWriter {
 public:
  explicit LayerWriter(const TorchCall& call)
      : call_(call),
        settings_{.inputs = {}, .attributes = call.attributes},
        name_(call.entry.name),
        x_(call.inputs[0]) {
    if (!call.weights.empty() && name_ != "Embedding" && x_.type != call.weights[0].dtype())
      x_.name += fmt::format(".to({})", python::type(call.weights[0].dtype()));
  }

  std::optional<Form> write() const {
    if (name_ == "Conv" || name_ == "ConvTranspose") return convolution();
    if (name_ == "MaxPool" || name_ == "AveragePool") return pooling();
    if (call_.weights.empty()) return {};
    if (name_ == "Dense") return layer("Linear", fmt::format("{}, {}{}", sizes()[1], sizes()[0], bias()));
    if (name_ == "PRelu") return layer("PReLU", std::to_string(sizes()[0]));
    if (name_ == "Embedding") return layer("Embedding", fmt::format("{}, {}", sizes()[0], sizes()[1]), ".long())");
    if (name_ == "LSTMLayer" || name_ == "GRULayer" || name_ == "RNNLayer") return recurrent();
    if (name_ == "MultiheadAttention" || name_ == "TransformerEncoderLayer") return attention();
    return normalization();
  }

 private:
  const Shape& sizes() const { return call_.weights[0].shape(); }
  std::string setting(std::string_view name) const { return call_.setting(name).value(); }
  std::string bias() const { return flag_of(settings_, "bias") ? "" : ", bias=False"; }

  std::string constructor(std::string_view kind, const std::string& arguments) const {
    const DType type = call_.weights[0].dtype();
    return fmt::format("nn.{}({}{})", kind, arguments, type == DType::float32 ? "" : ", dtype=" + python::type(type));
  }

  /// `ending` follows the input in the layer's call.
  Form layer(std::string_view kind, const std::string& arguments, std::string_view ending = ")") const {
    return {fmt::format("{}({}{}", call_.layer, x_.name, ending), constructor(kind, arguments)};
  }

  std::optional<Form> normalization() const {
    if (!has(settings_, "epsilon")) return {};
    const std::string epsilon = ", eps=" + setting("epsilon");
    const int axes = *x_.rank - 2;
    if (name_ == "LayerNormalization") return layer("LayerNorm", python::list(sizes()) + epsilon);
    if (name_ == "RMSNormalization") return layer("RMSNorm", python::list(sizes()) + epsilon);
    const std::string channels = std::to_string(sizes()[0]) + epsilon;
    if (name_ == "GroupNormalization") return layer("GroupNorm", setting("num_groups") + ", " + channels);
    if (axes > 3 || sizes().rank() != 1) return {};
    if (name_ == "InstanceNormalization")
      return layer(fmt::format("InstanceNorm{}d", axes), channels + ", affine=True");
    if (name_ != "BatchNormalization") return {};
    return layer(fmt::format("BatchNorm{}d", std::max(axes, 1)), channels + ", momentum=" + setting("momentum"));
  }

  Form recurrent() const {
    const bool has_two_ways = flag_of(settings_, "bidirectional");
    std::string arguments = fmt::format("{}, {}, batch_first=True{}", sizes()[1], setting("hidden"), bias());
    if (integer_of(settings_, "layers") > 1)
      arguments += fmt::format(", num_layers={}, dropout={}", setting("layers"), setting("dropout"));
    if (has_two_ways) arguments += ", bidirectional=True";
    if (name_ == "RNNLayer") arguments += ", nonlinearity=" + setting("nonlinearity");
    const std::string last = fmt::format(")[1]{}{}", name_ == "LSTMLayer" ? "[0]" : "",
                                         has_two_ways ? "[-2:].transpose(0, 1).flatten(1)" : "[-1]");
    return layer(name_.substr(0, name_.find("Layer")), arguments, flag_of(settings_, "sequence") ? ")[0]" : last);
  }

  Form attention() const {
    const std::string arguments =
        fmt::format("{}, {}, dropout={}, batch_first=True{}", sizes()[1], setting("heads"), setting("dropout"), bias());
    const bool is_block = name_ == "TransformerEncoderLayer";
    const std::string mask = flag_of(settings_, "causal")
                                 ? fmt::format(", {}_mask=causal_mask({})", is_block ? "src" : "attn", x_.name)
                                 : "";
    if (!is_block) return layer(name_, arguments, fmt::format(", {0}, {0}, need_weights=False{1})[0]", x_.name, mask));
    return layer(name_,
                 fmt::format("{}, dim_feedforward={}, activation={}, layer_norm_eps={}, norm_first={}", arguments,
                             setting("feedforward"), setting("activation"), setting("epsilon"), setting("norm_first")),
                 mask + ')');
  }

  /// Absent unless the padding is the same at any value of the free sizes.
  std::optional<Sliding> window(const Shape& kernel, const Shape& stride) const {
    if (x_.shapes.empty() || kernel.empty()) return {};
    const Padding padding = padding_of(name_, settings_);
    const Sliding sliding(name_, x_.shapes.front(), kernel, stride, padding, list_of(settings_, "dilation"));
    for (int axis = 0; axis < sliding.axes(); ++axis) {
      if (padding.is_same() && sliding.stride[axis] > 1 && !x_.size(axis + 2)) {
        fail("its \"same\" padding follows a free size: fix the size with --set");
      }
    }
    return sliding;
  }

  std::string padded_input(const Sliding& sliding, std::string_view value = "") const {
    std::vector<Index> cells;
    for (int axis = sliding.axes(); axis-- > 0;) cells.insert(cells.end(), {sliding.before[axis], sliding.after[axis]});
    return fmt::format("F.pad({}, {}{})", x_.name, python::literal(cells), value);
  }

  std::optional<Form> convolution() const {
    const bool is_transposed = name_ == "ConvTranspose";
    if (!is_transposed && (word_of(settings_, "mode") == "convolution" || word_of(settings_, "direction") != "forward"))
      return {};
    const bool is_wired = call_.has_input(1);
    if (is_wired && (call_.inputs[1].shapes.empty() || call_.inputs[1].type != x_.type)) return {};
    if (call_.has_input(2) && (call_.inputs[2].rank != 1 || call_.inputs[2].type != x_.type)) return {};
    const Shape filters = is_wired ? call_.inputs[1].shapes.front() : sizes();
    const std::optional<Sliding> sliding = window(filters.from(2), list_of(settings_, "stride"));
    if (!sliding) return {};
    const bool is_even = sliding->before == sliding->after;
    const Index groups = integer_of(settings_, "groups");
    std::string options = unless_all("stride", sliding->stride, 1) +
                          (is_even ? unless_all("padding", sliding->before, 0) : "") +
                          unless_all("dilation", sliding->dilation, 1) + unless_all("groups", {groups}, 1);
    if (is_transposed) {
      const Shape extra = has(settings_, "output_padding") ? list_of(settings_, "output_padding") : Shape{0};
      if (!is_even || padding_of(name_, settings_).is_same() || has(settings_, "output_shape")) return {};
      if (extra.empty() || std::ranges::max(extra) >= std::ranges::min(sliding->stride)) return {};
      options += unless_all("output_padding", extra, 0);
    }
    const std::string input = is_even ? x_.name : padded_input(*sliding);
    if (is_wired) {
      return Form{fmt::format("F.conv{}{}d({}, {}{}{})", is_transposed ? "_transpose" : "", sliding->axes(), input,
                              call_.inputs[1].name, call_.has_input(2) ? ", " + call_.inputs[2].name : "", options)};
    }
    const std::string arguments = fmt::format("{}, {}, {}{}{}", is_transposed ? filters[0] : filters[1] * groups,
                                              setting("channels"), per_axis(sliding->size), options, bias());
    return Form{fmt::format("{}({})", call_.layer, input),
                constructor(fmt::format("{}{}d", name_, sliding->axes()), arguments)};
  }

  std::optional<Form> pooling() const {
    const Shape kernel = list_of(settings_, "kernel");
    const Shape stride = list_of(settings_, "stride");
    const std::optional<Sliding> sliding = window(kernel, stride.empty() ? kernel : stride);
    if (!sliding || !is_floating(x_.type.value())) return {};
    const bool rounds_up = flag_of(settings_, "ceil_mode");
    bool is_usual = sliding->before == sliding->after;
    for (int axis = 0; axis < sliding->axes(); ++axis) is_usual &= 2 * sliding->before[axis] <= sliding->size[axis];
    std::string arguments = per_axis(sliding->size);
    if (sliding->stride != sliding->size) arguments += ", stride=" + per_axis(sliding->stride);
    if (is_usual) arguments += unless_all("padding", sliding->before, 0) + (rounds_up ? ", ceil_mode=True" : "");
    if (name_ == "MaxPool") {
      if (!is_usual && rounds_up) return {};
      return Form{fmt::format("F.max_pool{}d({}, {}{})", sliding->axes(),
                              is_usual ? x_.name : padded_input(*sliding, ", value=-torch.inf"), arguments,
                              unless_all("dilation", sliding->dilation, 1))};
    }
    if (!is_usual) return {};
    if (!is_all(sliding->dilation, 1)) {
      if (rounds_up || !is_all(sliding->before, 0)) return {};
      return Form{fmt::format(
          "F.conv{0}d({1}, {1}.new_ones([{1}.shape[1], 1, {2}]), stride={3}, dilation={4}, groups={1}.shape[1]) / {5}",
          sliding->axes(), x_.name, fmt::join(sliding->size, ", "), per_axis(sliding->stride),
          per_axis(sliding->dilation), sliding->size.elements())};
    }
    return Form{fmt::format("F.avg_pool{}d({}, {}{})", sliding->axes(), x_.name, arguments,
                            flag_of(settings_, "count_include_pad") ? "" : ", count_include_pad=False")};
  }

  const TorchCall& call_;
  Call settings_;
  std::string_view name_;
  Variable x_;
};

}  // namespace

std::optional<Form> layer_form(const TorchCall& call) {
  if (!call.has_input(0) || !call.wires.empty() || call.wanted > 1) return {};
  return LayerWriter(call).write();
}

}  // namespace weft::pytorch
