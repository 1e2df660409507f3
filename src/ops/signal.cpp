#include "weft/ops/signal.h"

#include <cmath>
#include <numbers>

#include "core/axes.h"
#include "core/fail.h"
#include "ops/entry.h"
#include "ops/fourier.h"
#include "ops/operands.h"
#include "tensor/known_values.h"
#include "weft/ops/activation.h"
#include "weft/ops/arithmetic.h"
#include "weft/ops/comparison.h"
#include "weft/ops/layout.h"
#include "weft/ops/math.h"

namespace weft {
namespace {

/// Tables of this length are made on the host, and float32 counts exactly this far.
constexpr Index most_points = Index{1} << 24;

void require_points(std::string_view caller, std::string_view name, Index points, Index least = 1) {
  if (points < least || points > most_points)
    fail("{}: {} must be from {} to 2^24, not {}", caller, name, least, points);
}

/// Cuts the last axis, or pads it with zeros.
Tensor with_length(const Tensor& x, Index length) {
  return x.size(-1) >= length ? x.slice(-1, 0, length) : pad(x, 0, length - x.size(-1));
}

/// The real signal [1, rows, length] whose spectrum starts with `bins`, not yet divided by the length.
Tensor real_sums(const Tensor& bins, Index length) {
  // A missing bin is the conjugate of its mirror image, so the two add up to twice the real part of one.
  const Tensor paired = bins.slice(2, 1, (length + 1) / 2);
  const Tensor weighted =
      concatenate({bins.slice(2, 0, 1), paired * 2, bins.slice(2, (length + 1) / 2, length / 2 + 1)}, 2);
  return fourier_sums(with_length(weighted, length), 1).slice(0, 0, 1);
}

/// constant − first·cos(θ) + second·cos(2θ) over one turn.
Tensor cosine_window(std::string_view caller, Index size, const TaperOptions& options, double constant, double first,
                     double second) {
  require_points(caller, "the size", size, 0);
  const Index period = options.periodic ? size : size - 1;
  if (period < 1) return Tensor::ones({size}, options.type);
  const Tensor angles =
      Tensor::arange(size, widest_type(default_device())) * (2 * std::numbers::pi / static_cast<double>(period));
  const Tensor window = affine(cos(angles), -first, constant);
  return (second == 0 ? window : window + second * cos(2 * angles)).to(options.type);
}

std::optional<Index> integer_if_given(const Call& call, std::string_view name) {
  return has(call, name) ? std::optional(integer_of(call, name)) : std::nullopt;
}

Attribute output_datatype_attribute() {
  return type_attribute("output_datatype", "The type of the result", DType::float32);
}

/// A table depends on its settings alone, so a capture works it out once, unless it is too large to be known.
Tensors kept_table(const Tensor& table) {
  const Tensor known = table.is_symbolic() ? values_if_known(table) : Tensor();
  return {known.defined() ? known : table};
}

Operator window_entry(std::string_view name, Tensor (*function)(Index, const TaperOptions&), std::string_view help) {
  Attribute size = count_attribute("size", "The number of points");
  size.low = 0;
  return {
      .name = name,
      .category = Category::signal,
      .help = help,
      .inputs = {},
      .attributes = {size, flag_attribute("periodic", "Whether it starts a symmetric window one point longer", true),
                     output_datatype_attribute()},
      .onnx = OnnxForm{.inputs = {"size"}, .attributes = {"periodic", "output_datatype"}},
      .apply = [function](const Call& call) {
        return kept_table(function(integer_of(call, "size"),
                                   {.periodic = flag_of(call, "periodic"), .type = type_of(call, "output_datatype")}));
      }};
}

Tensors apply_dft(const Call& call) {
  return {dft(call.inputs[0], {.axis = axis_of(call),
                               .length = integer_if_given(call, "dft_length"),
                               .inverse = flag_of(call, "inverse"),
                               .onesided = flag_of(call, "onesided")})};
}

Tensors apply_stft(const Call& call) {
  return {stft(call.inputs[0], integer_of(call, "frame_step"),
               {.window = optional_at(call.inputs, 1),
                .frame_length = integer_if_given(call, "frame_length"),
                .onesided = flag_of(call, "onesided")})};
}

Tensors apply_mel(const Call& call) {
  return kept_table(mel_weight_matrix({.bands = integer_of(call, "num_mel_bins"),
                                       .dft_length = integer_of(call, "dft_length"),
                                       .sample_rate = integer_of(call, "sample_rate"),
                                       .lowest_hertz = number_of(call, "lower_edge_hertz"),
                                       .highest_hertz = number_of(call, "upper_edge_hertz"),
                                       .type = type_of(call, "output_datatype")}));
}

}  // namespace

Tensor dft(const Tensor& signal, const DftOptions& options) {
  if (signal.rank() < 2 || signal.size(-1) < 1 || signal.size(-1) > 2) {
    fail("dft: signal {} needs an axis of points, and a last one of size 1 if it is real or 2 if complex",
         signal.shape());
  }
  const int axis = resolve_axis("dft", options.axis, signal.shape());
  const int last = signal.rank() - 1;
  if (axis == last)
    fail("dft: axis {} of {} holds the parts of each number: choose an earlier one", options.axis, signal.shape());
  const bool gives_real = options.inverse && options.onesided;
  const Index length = options.length.value_or(gives_real ? 2 * (signal.size(axis) - 1) : signal.size(axis));
  require_points("dft", "the length", length);

  Shape order{last};
  Index rows = 1;
  for (int other = 0; other < last; ++other) {
    if (other == axis) continue;
    order.push_back(other);
    rows *= signal.size(other);
  }
  order.push_back(axis);
  const DeviceScope scope(signal.device());
  const Tensor arranged = signal.permute(order);
  const Tensor result =
      in_working_type(arranged.reshape({signal.size(-1), rows, signal.size(axis)}), [&](const Tensor& x) {
        const Tensor sums =
            gives_real ? real_sums(x, length) : fourier_sums(with_length(x, length), options.inverse ? 1 : -1);
        if (options.inverse) return sums / length;
        return options.onesided ? sums.slice(2, 0, length / 2 + 1) : sums;
      });
  Shape shape = arranged.shape();
  shape[0] = result.size(0);
  shape[last] = result.size(2);
  Shape back = order;
  for (int place = 0; place <= last; ++place) back[static_cast<int>(order[place])] = place;
  return result.reshape(shape).permute(back);
}

Tensor stft(const Tensor& signal, Index frame_step, const StftOptions& options) {
  const Tensor points = signal.rank() == 2 ? signal.unsqueeze(2) : signal;
  if (points.rank() != 3 || points.size(2) < 1 || points.size(2) > 2) {
    fail("stft: signal {} must be [batch, points, 1 if real or 2 if complex]", signal.shape());
  }
  const Tensor& window = options.window;
  const Index length = options.frame_length.value_or(window.defined() ? window.elements() : points.size(1));
  if (window.defined() && window.shape() != Shape{length}) {
    fail("stft: window {} must be [{}], the length of a frame", window.shape(), length);
  }
  require_points("stft", "the frame length", length);
  if (frame_step < 1 || length > points.size(1)) {
    fail("stft: the step, {}, must be positive, and a frame of {} must fit in signal {}", frame_step, length,
         signal.shape());
  }
  const DeviceScope scope(signal.device());
  const Tensor starts =
      Tensor::arange((points.size(1) - length) / frame_step + 1) * std::min(frame_step, points.size(1));
  return in_working_type(points, [&](const Tensor& x) {
    const Tensor frames = gather(x, starts.unsqueeze(1) + Tensor::arange(length), 1);
    return dft(window.defined() ? frames * window.to(x.dtype()).unsqueeze(1) : frames, {.onesided = options.onesided});
  });
}

Tensor hann_window(Index size, const TaperOptions& options) {
  return cosine_window("hann_window", size, options, 0.5, 0.5, 0);
}

Tensor hamming_window(Index size, const TaperOptions& options) {
  return cosine_window("hamming_window", size, options, 25.0 / 46, 21.0 / 46, 0);
}

Tensor blackman_window(Index size, const TaperOptions& options) {
  return cosine_window("blackman_window", size, options, 0.42, 0.5, 0.08);
}

Tensor mel_weight_matrix(const MelOptions& options) {
  require_points("mel_weight_matrix", "the number of bands", options.bands);
  require_points("mel_weight_matrix", "the transform's length", options.dft_length);
  const auto rate = static_cast<double>(options.sample_rate);
  if (!(0 <= options.lowest_hertz && options.lowest_hertz < options.highest_hertz && options.highest_hertz <= rate)) {
    fail("mel_weight_matrix: the edges {} and {} must rise, and lie between 0 and the sample rate, {}",
         options.lowest_hertz, options.highest_hertz, options.sample_rate);
  }
  // The mel scale is in proportion to log(1 + hertz / 700).
  constexpr double knee = 700;
  const double lowest = std::log1p(options.lowest_hertz / knee);
  const double width = (std::log1p(options.highest_hertz / knee) - lowest) / static_cast<double>(options.bands + 2);
  std::vector<Index> bins;
  for (Index corner = 0; corner < options.bands + 2; ++corner) {
    const double hertz =
        corner == 0 ? options.lowest_hertz : knee * std::expm1(lowest + width * static_cast<double>(corner));
    bins.push_back(static_cast<Index>(static_cast<double>(options.dft_length + 1) * hertz / rate));
  }
  const DType type = working_type(options.type);
  const Tensor corners = Tensor::from_values(bins, {bins.size()}).to(type);
  const Tensor peaks = corners.slice(0, 1, -1);
  const Tensor offsets = Tensor::arange(options.dft_length / 2 + 1, type).unsqueeze(1) - peaks;
  const Tensor reach =
      maximum(where(offsets < 0, peaks - corners.slice(0, 0, -2), corners.slice(0, 2, options.bands + 2) - peaks), 1);
  return relu((reach - abs(offsets)) / reach).to(options.type);
}

std::vector<Operator> signal_entries() {
  constexpr Category category = Category::signal;
  return {
      {.name = "DFT",
       .category = category,
       .help = "The discrete Fourier transform; the last axis holds a real number, or real and imaginary parts",
       .attributes = {axis_attribute("The axis of the points", DftOptions{}.axis),
                      optional(
                          count_attribute("dft_length", "The number of points, to which the signal is cut or padded")),
                      flag_attribute("inverse", "Whether it goes from a spectrum back to a signal", false),
                      flag_attribute("onesided", "Whether the spectrum has only its first length / 2 + 1 bins", false)},
       .onnx = OnnxForm{.inputs = {"x", "dft_length", "axis"}, .attributes = {"inverse", "onesided"}},
       .apply = apply_dft},
      {.name = "STFT",
       .category = category,
       .help = "The Fourier transforms of frames along a signal [batch, points, 1 or 2]",
       .inputs = {{"signal"}, {"window", Port::Count::optional}},
       .attributes = {count_attribute("frame_step", "The distance between frames"),
                      optional(count_attribute("frame_length", "The points in a frame; by default the window's")),
                      flag_attribute("onesided", "Whether each spectrum has only its first length / 2 + 1 bins", true)},
       .onnx = OnnxForm{.inputs = {"signal", "frame_step", "window", "frame_length"}, .attributes = {"onesided"}},
       .apply = apply_stft},
      window_entry("HannWindow", hann_window, "0.5 - 0.5 cos(t) over one turn"),
      window_entry("HammingWindow", hamming_window, "(25 - 21 cos(t)) / 46 over one turn"),
      window_entry("BlackmanWindow", blackman_window, "0.42 - 0.5 cos(t) + 0.08 cos(2t) over one turn"),
      {.name = "MelWeightMatrix",
       .category = category,
       .help = "The matrix of triangles that sums a one-sided spectrum into bands of the mel scale",
       .inputs = {},
       .attributes = {count_attribute("num_mel_bins", "The number of bands"),
                      count_attribute("dft_length", "The length of the transform"),
                      count_attribute("sample_rate", "The signal's points per second"),
                      required(number_attribute("lower_edge_hertz", "The lowest frequency", 0)),
                      required(number_attribute("upper_edge_hertz", "The highest frequency", 0)),
                      output_datatype_attribute()},
       .onnx = OnnxForm{.inputs = {"num_mel_bins", "dft_length", "sample_rate", "lower_edge_hertz", "upper_edge_hertz"},
                        .attributes = {"output_datatype"}},
       .apply = apply_mel},
  };
}

}  // namespace weft
