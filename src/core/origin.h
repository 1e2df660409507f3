#pragma once

namespace weft {

/// What asked for a primitive, such as a design's node. Only its identity is used.
using Origin = const void*;

/// Names the origin of the calling thread's primitives until the scope ends.
class OriginScope {
 public:
  explicit OriginScope(Origin origin);
  ~OriginScope();
  OriginScope(const OriginScope&) = delete;
  OriginScope& operator=(const OriginScope&) = delete;

  static Origin current();

 private:
  Origin outer_;
};

}  // namespace weft
