#pragma once

#include <string_view>
#include <vector>

#include "weft/ops/catalogue.h"

// Lets a function that deserves a node of its own in a traced graph say so, in one line at its top:
//
//     if (is_noting()) return noted("Softmax", {x}, {{"axis", axis}}).front();
namespace weft {

class Trace;

/// A catalogue call that stands in a capture in the place of its primitives.
struct NotedCall {
  std::string_view name;
  Attributes attributes;
  /// Nodes of the capture's program, or −1 for an input that is left out.
  std::vector<int> inputs{};
  std::vector<int> results{};
};

/// While one lives, calls are noted in the capture that was current when it was made.
class CallNotes {
 public:
  CallNotes();
  ~CallNotes();
  CallNotes(const CallNotes&) = delete;
  CallNotes& operator=(const CallNotes&) = delete;

  std::vector<NotedCall> calls;
  const Trace* const trace;

 private:
  CallNotes* outer_;
};

/// False while gradients are recorded, since none flows through a noted call.
bool is_noting();

/// Stand-ins for the call's results.
std::vector<Tensor> noted(std::string_view name, const std::vector<Tensor>& inputs, const Attributes& attributes = {},
                          std::size_t wanted = 1);

inline AttributeValue list_value(const Shape& entries) { return std::vector<Index>(entries.begin(), entries.end()); }

}  // namespace weft
