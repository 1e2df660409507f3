#pragma once

#include "studio/api.h"
#include "weft/tensor.h"

// Tensors as the client's types. All of them are on the host.
namespace weft::studio {

/// `Scalar[]`
Json list_of(const Tensor& tensor);
/// `Values`
Json values_of(const Tensor& tensor);
/// `ValueSummary`
Json summarize(const Tensor& tensor);
/// `Picture`, from [height, width, channels].
Json picture_of(const Tensor& image);

}  // namespace weft::studio
