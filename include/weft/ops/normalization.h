#pragma once

#include "weft/ops/arguments.h"

namespace weft {

/// What batch normalization remembers of its training batches. Both have the weight's shape.
struct RunningStatistics {
  Tensor mean;
  Tensor variance;
};

struct BatchNormOptions {
  /// Normalizes by the batch's own statistics, and moves the running ones towards them in place.
  bool training = false;
  double momentum = 0.1;
  double epsilon = 1e-5;
};

/// Normalizes x [N, C, …] per channel if `weight` and `bias` are [C], or per activation if they are [C, …].
/// A training batch with one value per statistic has no variance, so it is treated as in evaluation.
Tensor batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const RunningStatistics& running,
                  const BatchNormOptions& options = {});

// The next four change nothing in place. Their parameters are [C], or else broadcast to x; statistics and sums are
// taken over the axes along which `scale` is stretched.

/// scale·(x − mean) / √(variance + epsilon) + bias
Tensor batch_norm_inference(const Tensor& x, const Tensor& scale, const Tensor& bias,
                            const RunningStatistics& statistics, double epsilon = 1e-5);

struct NormalizedBatch {
  Tensor y;
  /// The batch's own, in the scale's shape. The variance's divisor is the count.
  RunningStatistics statistics;
};

NormalizedBatch batch_norm_training(const Tensor& x, const Tensor& scale, const Tensor& bias, double epsilon = 1e-5);

struct BatchNormGradients {
  Tensor x;
  Tensor scale;
  Tensor bias;
};

/// The gradients of `batch_norm_inference`, whose statistics are constants.
BatchNormGradients batch_norm_inference_gradients(const Tensor& x, const Tensor& upstream, const Tensor& scale,
                                                  const RunningStatistics& statistics, double epsilon = 1e-5);
/// The gradients of `batch_norm_training`, given the statistics that it found.
BatchNormGradients batch_norm_training_gradients(const Tensor& x, const Tensor& upstream, const Tensor& scale,
                                                 const RunningStatistics& statistics, double epsilon = 1e-5);

struct LayerNormOptions {
  double epsilon = 1e-5;
};

/// Normalizes over the last axes of `x`, whose sizes are the shape of `weight` and `bias`.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const LayerNormOptions& options = {});
/// Divides by the root mean square over the last axes of `x`, whose sizes are the shape of `weight`.
Tensor rms_norm(const Tensor& x, const Tensor& weight, const LayerNormOptions& options = {});
/// Normalizes each of `groups` runs of channels in each row of x [N, C, …]. `weight` and `bias` are [C] or [groups].
Tensor group_norm(const Tensor& x, Index groups, const Tensor& weight, const Tensor& bias,
                  const LayerNormOptions& options = {});
/// Normalizes each channel of each row of x [N, C, …]. `weight` and `bias` are [C].
Tensor instance_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, const LayerNormOptions& options = {});

struct MeanVarianceOptions {
  /// Without it the mean counts as zero, in the variance too.
  bool use_mean = true;
  bool use_variance = true;
  /// Added to the variance.
  double epsilon = 1e-5;
};

/// (x − mean) / √(variance + epsilon) over `axes`, where none means all.
Tensor mean_variance_norm(const Tensor& x, const Integers& axes, const MeanVarianceOptions& options = {});

/// Divides each line along `axis` by its norm of order 1 or 2. A line of zeros stays as it is.
Tensor lp_normalize(const Tensor& x, Index order = 2, int axis = -1);

struct LocalResponseOptions {
  double alpha = 1e-4;
  double beta = 0.75;
  double bias = 1;
  /// Otherwise the window has `size` cells along each axis after the channels.
  bool across_channels = true;
};

/// x / (bias + alpha·m)^beta for x [N, C, …], where m is the mean of x² in a window of `size` channels, with zeros
/// past the ends. An even window reaches further forwards.
Tensor local_response_norm(const Tensor& x, Index size, const LocalResponseOptions& options = {});

}  // namespace weft
