#pragma once

#include "ops/entry.h"
#include "ops/population.h"

// What the families of normalizations share.
namespace weft {

/// In two passes, since E[x²] − E[x]² cancels when the mean is large.
struct Moments {
  Moments(const Tensor& x, Population population);

  Tensor mean;
  Tensor variance;
};

Tensor inverse_deviation(const Tensor& variance, double epsilon);

void check_epsilon(std::string_view caller, double epsilon);
void check_channels(std::string_view caller, const Shape& input);
void check_spatial(std::string_view caller, const Shape& input);
void check_like_weight(std::string_view caller, std::string_view what, const Tensor& tensor, const Tensor& weight);
void check_stretches_to(std::string_view caller, std::string_view what, const Shape& shape, const Shape& input);

Attribute epsilon_attribute(double default_value);
/// PyTorch's "weight" of ones and "bias" of zeros.
std::vector<Weight> scale_and_shift(const Shape& shape);
/// Whether the ports after the first bring the parameters, so that the operator owns none. If they do, none of the
/// leading ones that are `needed` may be left out.
bool is_wired(std::string_view caller, const Call& call, std::initializer_list<std::string_view> needed);

}  // namespace weft
