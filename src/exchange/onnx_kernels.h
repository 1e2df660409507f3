#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weft/dtype.h"
#include "weft/shape.h"

namespace weft {

/// The oldest operator set that is written. From it on, every reduction takes its axes as an input.
constexpr Index base_opset = 18;

/// What one of ONNX's operators takes, in both the standard and ONNX Runtime's CPU kernels.
struct OnnxKernel {
  /// A bit for each `DType` that its main type may be.
  std::uint32_t types = 0;
  /// A letter for each input, the last of which repeats: T for the main type, B for bool, I for int32, L for int64,
  /// K for an int64 vector, F for float32, and a dot for any. A small letter asks for rank 0.
  std::string_view inputs = "T";
  /// Likewise, where a dot is the type that Weft gives.
  std::string_view outputs = "T";
  Index opset = base_opset;

  char input(std::size_t position) const { return inputs[std::min(position, inputs.size() - 1)]; }
  char output(std::size_t position) const { return outputs[std::min(position, outputs.size() - 1)]; }
  bool takes(DType type) const { return (types >> static_cast<int>(type) & 1U) != 0; }
  /// `type`, or the narrowest that holds its values, or failing that the nearest.
  DType nearest(DType type) const;
};

/// Null for an operator that runtimes lack, or that is better spelt in others.
const OnnxKernel* onnx_kernel(std::string_view type);

/// The type that a letter stands for. Absent for a dot, and for T if `main` is.
std::optional<DType> lettered_type(char letter, std::optional<DType> main);

/// The oldest version of the file format that has this operator set.
Index ir_version_for(Index opset);

}  // namespace weft
