#pragma once

#include "weft/compile.h"

namespace weft {

/// A `ShapeScope` in which a loop takes one trip, whatever its count. A loop or branch gives an undefined tensor for a
/// result whose shape depends on data, and its bodies may do the same.
class Sketch : public ShapeScope {
 public:
  Sketch();
  ~Sketch();
  Sketch(const Sketch&) = delete;
  Sketch& operator=(const Sketch&) = delete;

 private:
  const Sketch* outer_;
};

}  // namespace weft
