#pragma once

#include <optional>

#include "weft/tensor.h"

// A signal's last axis has size 1 if it is real, and size 2 if it holds real and imaginary parts.
// Transforms and windows have at most 2²⁴ points.
namespace weft {

struct DftOptions {
  int axis = -2;
  /// The signal is cut, or padded with zeros, to this many points. By default it stays as it is.
  std::optional<Index> length{};
  /// Turns the other way, and divides by the length.
  bool inverse = false;
  /// The spectrum has only its first length / 2 + 1 bins. The inverse then gives a real signal, by default of
  /// 2·(bins − 1) points.
  bool onesided = false;
};

/// The discrete Fourier transform, in n log n time for every length.
Tensor dft(const Tensor& signal, const DftOptions& options = {});

struct StftOptions {
  /// Weights [frame length] for each frame.
  Tensor window{};
  /// By default the window's, or else the signal's.
  std::optional<Index> frame_length{};
  bool onesided = true;
};

/// The transforms [batch, frames, bins, 2] of frames that start every `frame_step` points of a signal
/// [batch, points, 1 or 2]. A real signal may also be [batch, points].
Tensor stft(const Tensor& signal, Index frame_step, const StftOptions& options = {});

struct TaperOptions {
  /// Whether it is the start of a symmetric window that is one point longer. A symmetric window of one point is 1.
  bool periodic = true;
  DType type = DType::float32;
};

Tensor hann_window(Index size, const TaperOptions& options = {});
/// With ONNX's coefficient, 25/46, where others round it to 0.54.
Tensor hamming_window(Index size, const TaperOptions& options = {});
Tensor blackman_window(Index size, const TaperOptions& options = {});

struct MelOptions {
  Index bands;
  Index dft_length;
  Index sample_rate;
  double lowest_hertz;
  double highest_hertz;
  DType type = DType::float32;
};

/// Triangles [dft_length / 2 + 1, bands] that sum a spectrum into bands of the mel scale. As in ONNX, their corners
/// lie on whole bins, and the last ends one band short of the highest frequency.
Tensor mel_weight_matrix(const MelOptions& options);

}  // namespace weft
