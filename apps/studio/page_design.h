#pragma once

#include "studio/api.h"
#include "weft/model/design.h"

// The page's JSON is a `.weft` file's, with three differences. It is always in the long form. It names no file of
// weights. And an integer that JavaScript would round, as ONNX's slices have, is text.
namespace weft::studio {

Json page_json(const Design& design);
Design design_from_page(Json json);

}  // namespace weft::studio
