#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "ops/noted_call.h"
#include "weft/compile.h"
#include "weft/model/check.h"
#include "weft/model/weighted_design.h"

// What C++ code does to arguments of fixed shapes, spelt in those of the catalogue's operators that ONNX has.
namespace weft {

class Script;

/// One result of one of a script's lines. The default stands for an input that is left out.
struct Term {
  Script* script = nullptr;
  int line = -1;
  int port = 0;
  Shape shape{};
  DType type = DType::float32;

  Term to(DType target) const;
  Term reshape(const Shape& target) const;
  Term expand(const Shape& target) const;
  Term permute(const Shape& order) const;
  /// `count` positions from `start` on.
  Term slice(int axis, Index start, Index count, Index step = 1) const;
};

class Script {
 public:
  /// A call, or if it has no name, a table of `values`, or without those the next argument.
  struct Line {
    std::string_view name{};
    std::vector<Term> inputs{};
    Attributes attributes{};
    std::vector<TensorType> results{};
    Tensor values{};
  };

  /// Adds a line whose results are filled in, and gives the first.
  Term add(Line line);
  /// Adds a call, and asks its operator for the results' shapes.
  Term call(std::string_view name, std::vector<Term> inputs, Attributes attributes = {}, std::size_t wanted = 1);
  Term result(int line, int port);
  /// Of rank 0.
  Term number(double value, DType type);
  /// The int64 vector 0, `step`, 2·`step` and so on.
  Term positions(Index count, Index step = 1);

  std::vector<Line> lines;
  std::vector<Term> outputs;
};

/// Calls an operator in the script of its first input.
inline Term call(std::string_view name, const std::vector<Term>& inputs, Attributes attributes = {}) {
  return inputs.front().script->call(name, inputs, std::move(attributes));
}

/// An operand or the result may be boolean where the node holds 0 or 1 in another type.
Term spell_map(Function function, std::span<const Term> operands, DType type);
Term spell_primitive(Script& script, const ir::Node& node, std::span<const Term> operands);

struct ScriptOptions {
  /// Whether functions such as `softmax` stay one call.
  bool notes_calls = true;
  /// Whether the function belongs to a module in training, which explains any random draws.
  bool is_training = false;
};

/// Throws if the function changes a tensor from outside, which a graph cannot do.
Script capture_script(const CompiledFunction::Body& function, std::span<const TensorType> arguments,
                      const ScriptOptions& options = {});

/// One graph that does what each script does at its own sizes, and computes the sizes in which they differ from its
/// inputs' shapes. Tables that are among `names` become `Parameter` nodes of those names.
WeightedDesign merge_scripts(std::span<const Script> scripts, std::vector<Graph::Input> inputs,
                             const State& names = {});

}  // namespace weft
