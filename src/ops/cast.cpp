#include "ops/entry.h"

namespace weft {

std::vector<Operator> cast_entries() {
  const Attribute saturate = flag_attribute("saturate", "Ignored: it concerns 8-bit floats", true);
  const Attribute round_mode =
      word_attribute("round_mode", "Ignored: it concerns 8-bit floats", {"up", "down", "nearest"});
  return {
      {.name = "Cast",
       .category = Category::layout,
       .help = "Converts the elements. Floats truncate and saturate to integers, with NaN as 0; integers wrap around",
       .attributes = {{.name = "to",
                       .type = AttributeType::element_type,
                       .help = "The result's type",
                       .positional = true,
                       .aliases = {"type", "dtype"}},
                      saturate,
                      round_mode},
       .onnx = OnnxForm{.attributes = {"to", "saturate", "round_mode"}},
       .apply = [](const Call& call) { return Tensors{call.inputs[0].to(type_of(call, "to"))}; }},
      {.name = "CastLike",
       .category = Category::layout,
       .help = "Casts to the type of another tensor",
       .inputs = {{"x"}, {"like"}},
       .attributes = {saturate, round_mode},
       .onnx = OnnxForm{.attributes = {"saturate", "round_mode"}},
       .apply = [](const Call& call) { return Tensors{call.inputs[0].to(call.inputs[1].dtype())}; }},
  };
}

}  // namespace weft
