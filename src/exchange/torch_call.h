#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exchange/survey.h"

// From one call of the catalogue to PyTorch.
namespace weft::pytorch {

/// A tensor in the Python code. An input that is left out has no name.
struct Variable : Known {
  std::string name{};
};

struct TorchCall {
  const Operator& entry;
  const Attributes& attributes;
  std::vector<Variable> inputs{};
  /// The variables that give settings.
  std::map<std::string_view, std::string> wires{};
  Known result{};
  /// How many results are read, counting from the first.
  std::size_t wanted = 1;
  /// The expression for the module that owns its weights, and those, in the order of `Operator::weights`.
  std::string layer{};
  std::vector<Tensor> weights{};

  bool has_input(std::size_t port) const { return port < inputs.size() && !inputs[port].name.empty(); }
  /// An attribute as an expression. Absent if it is neither given nor wired.
  std::optional<std::string> setting(std::string_view name) const;
};

struct Form {
  std::string expression;
  /// Makes the `torch.nn` layer that has the call's weights under their names. Empty if the expression reads them.
  std::string constructor{};
  /// If above 1, the expression gives a sequence of so many.
  std::size_t results = 1;
};

// Each is absent if PyTorch has nothing that does just what the call does.

/// Layers with weights, convolutions, pooling and normalizations.
std::optional<Form> layer_form(const TorchCall& call);
std::optional<Form> function_form(const TorchCall& call);

}  // namespace weft::pytorch
