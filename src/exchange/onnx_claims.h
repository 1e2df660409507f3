#pragma once

#include <weft_onnx.pb.h>

namespace weft {

/// Throws if the file as a whole asks for too many nodes, or for too many elements that it does not hold itself.
void require_modest_claims(const onnx::ModelProto& model);

}  // namespace weft
