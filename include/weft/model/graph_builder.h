#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "weft/model/graph.h"

// Writes a `Graph` as code. Nothing is checked until the graph is. Wires and settings own no memory, so a function of
// thousands of nodes still compiles quickly.
namespace weft {

/// An input, or a node's result. It lasts as long as its builder. An empty one skips an optional port.
struct Wire {
  std::string_view id{};
  /// Of a node with several results: the port's name, or else its number. With neither, the first.
  std::string_view port_name{};
  int port_number = -1;

  Wire operator[](int port) const { return {id, {}, port}; }
  Wire operator[](std::string_view port) const { return {id, port}; }
  /// As `Graph::Node::inputs` spells it.
  std::string text() const;
};

/// An attribute's name and value, for the length of a call: `{"kernel", {3, 3}}`, `{"mode", "edge"}`, a formula such
/// as `{"outputs", "=2*width"}`, or a wire whose values it takes. Text that really starts with "=" doubles it.
class Setting {
 public:
  class Number {
   public:
    template <class T>
      requires std::is_arithmetic_v<T>
    constexpr Number(T number) {
      if constexpr (std::is_floating_point_v<T>) {
        value_ = static_cast<double>(number);
      } else {
        value_ = static_cast<Index>(number);
      }
    }

   private:
    friend class Setting;
    std::variant<Index, double> value_;
  };

  template <class T>
    requires std::is_arithmetic_v<T>
  Setting(std::string_view name, T number) : name_(name) {
    value_.emplace<std::conditional_t<std::is_same_v<T, bool>, bool, Number>>(number);
  }
  Setting(std::string_view name, std::initializer_list<Number> list)
      : name_(name), value_(std::span<const Number>(list)) {}
  Setting(std::string_view name, std::string_view text) : name_(name), value_(text) {}
  Setting(std::string_view name, Wire wire) : name_(name), value_(wire) {}

  /// Puts it among the node's attributes, formulas or wires.
  void add_to(Graph::Node& node) const;

 private:
  std::string_view name_;
  std::variant<bool, Number, std::span<const Number>, std::string_view, Wire> value_;
};

using Settings = std::initializer_list<Setting>;

/// One of `source_kinds`, with its settings.
Graph::Source make_source(std::string_view kind, Settings settings = {});

/// See `Graph::Input`.
struct InputOptions {
  DType type = DType::float32;
  std::string buffer{};
  std::optional<Graph::Source> source{};
};

class GraphBuilder {
 public:
  /// Builds what a loop or a branch runs. It may read the wires of the graphs around it.
  using BuildBody = std::function<void(GraphBuilder& body)>;

  explicit GraphBuilder(std::string_view name = {});

  /// A body's input, or one of float32 and any shape.
  Wire input(std::string_view name);
  Wire input(std::string_view name, const Dimensions& shape, const InputOptions& options = {});
  Wire input(std::string_view name, std::nullopt_t any_shape, const InputOptions& options);

  /// A call of any operator in the catalogue.
  Wire add(std::string_view id, std::string_view operator_name, std::initializer_list<Wire> inputs = {},
           Settings settings = {}, std::initializer_list<BuildBody> bodies = {});
  /// The same, for a node that brings raw data to the network's units.
  Wire preprocess(std::string_view id, std::string_view operator_name, std::initializer_list<Wire> inputs = {},
                  Settings settings = {}, std::initializer_list<BuildBody> bodies = {});

  /// `file` is where a run saves it: a path, or "=" and a variable's name.
  void output(std::string_view name, Wire wire, std::string_view file = {});

  Graph& graph() { return graph_; }

 private:
  Wire wire_named(std::string_view name);

  Graph graph_;
  /// What wires point to. Bodies share it.
  std::shared_ptr<std::deque<std::string>> names_;
};

}  // namespace weft
