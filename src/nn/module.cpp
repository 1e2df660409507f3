#include "weft/nn/module.h"

#include <unordered_set>

#include "core/fail.h"
#include "weft/compile.h"

namespace weft {

struct Module::Contents {
  struct Child {
    std::string name;
    std::shared_ptr<Contents> contents;
  };

  /// Calls `action(contents, prefix)` on this module, then on each descendant.
  template <class Action>
  void visit(const Action& action, const std::string& prefix = "") const {
    action(*this, prefix);
    for (const Child& child : children) child.contents->visit(action, prefix + child.name + '.');
  }

  /// A name may be a path, as an imported layer's is, or an attention layer's "out_proj.weight".
  void claim(const std::string& name) {
    if (name.empty()) fail("module: a member's name must have at least one character");
    if (!names.insert(name).second) fail("module: two members are named \"{}\"", name);
  }

  State parameters;
  State buffers;
  std::vector<Child> children;
  std::unordered_set<std::string> names;
  Switch training{true};
  Switch frozen{false};
};

Module::Module() : contents_(std::make_shared<Contents>()) {}

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> all;
  std::unordered_set<const TensorState*> seen;
  contents_->visit([&](const Contents& contents, const std::string& /*prefix*/) {
    for (const NamedTensor& parameter : contents.parameters) {
      if (seen.insert(&parameter.tensor.state()).second) all.push_back(parameter.tensor);
    }
  });
  return all;
}

State Module::state() const {
  State all;
  contents_->visit([&](const Contents& contents, const std::string& prefix) {
    for (const auto& [name, tensor] : contents.parameters) all.push_back({prefix + name, tensor});
    for (const auto& [name, tensor] : contents.buffers) all.push_back({prefix + name, tensor});
  });
  return all;
}

std::vector<std::string> Module::load_state(const State& source, LoadOptions options) const {
  return assign_state(state(), source, options);
}

void Module::train(bool training) const {
  contents_->visit([&](const Contents& contents, const std::string& /*prefix*/) { contents.training.set(training); });
}

void Module::freeze(bool frozen) const {
  contents_->visit([&](const Contents& contents, const std::string& /*prefix*/) { contents.frozen.set(frozen); });
  for (const Tensor& parameter : parameters()) parameter.requires_gradients(!frozen);
}

bool Module::is_training() const { return !contents_->frozen.is_on() && contents_->training.is_on(); }

void Module::to(DType type) const {
  if (!is_floating(type)) fail("module: parameters must have a floating-point type, not {}", type);
  for (const auto& [name, tensor] : state()) {
    if (is_floating(tensor.dtype())) tensor.convert_in_place(type);
  }
}

void Module::to(const Device& device) const {
  std::vector<std::pair<Tensor, Device>> moved;
  try {
    for (const auto& [name, tensor] : state()) {
      Device home = tensor.device();
      if (home == device) continue;
      tensor.move_in_place(device);
      moved.emplace_back(tensor, std::move(home));
    }
  } catch (const Error&) {
    // A network that does not fit stays whole where it was.
    for (const auto& [tensor, home] : moved) tensor.move_in_place(home);
    throw;
  }
}

void Module::detach() const {
  for (const Tensor& parameter : parameters()) parameter.requires_gradients(false);
}

Tensor Module::add_parameter(std::string name, const Tensor& value) {
  contents_->claim(name);
  contents_->parameters.push_back({std::move(name), value.requires_gradients()});
  return contents_->parameters.back().tensor;
}

Tensor Module::add_buffer(std::string name, const Tensor& value) {
  contents_->claim(name);
  contents_->buffers.push_back({std::move(name), value});
  return value;
}

void Module::adopt(std::string name, const Module& child) {
  contents_->claim(name);
  contents_->children.push_back({std::move(name), child.contents_});
}

}  // namespace weft
