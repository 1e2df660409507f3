#pragma once

#include <map>
#include <string>
#include <string_view>

#include "weft/dtype.h"
#include "weft/ops/attribute.h"

// Values as Python source. Text from a design enters it only through these.
namespace weft::python {

std::string text(std::string_view characters);
std::string number(double value);
std::string list(const Shape& sizes);
std::string literal(const AttributeValue& value);
/// "torch.float32"
std::string type(DType element_type);

/// ASCII letters and digits, with one underscore for each run of anything else.
std::string letters_of(std::string_view name);

/// Gives out local variables, none of which is a keyword or hides a name that the module uses.
class Variables {
 public:
  Variables();
  std::string fresh(std::string_view wish);

 private:
  std::map<std::string, Index, std::less<>> taken_;
};

}  // namespace weft::python
