#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weft/dtype.h"
#include "weft/shape.h"

namespace weft::printer {

/// An expression. It can stand beside any operator, because it is a name, a call or in brackets.
using Text = std::string;

/// The prelude's name for the type that holds these elements.
std::string_view type_name(DType type);

/// One kernel's statements and arguments, as they are written.
class Source {
 public:
  /// With `takes_shapes`, sizes and constants become arguments, so that one compiled kernel serves many shapes.
  /// Otherwise the first `offset_arguments` of its `offset`s do.
  explicit Source(bool takes_shapes, std::size_t offset_arguments = 0)
      : takes_shapes_(takes_shapes), offset_arguments_(offset_arguments) {}
  /// The body of a C++ function that one thread runs.
  static Source serial();
  bool is_serial() const { return is_serial_; }

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    add_line(fmt::format(format, std::forward<Values>(values)...));
  }
  /// Starts a block that `close` ends.
  template <class... Values>
  void open(fmt::format_string<Values...> format, Values&&... values) {
    add_line(fmt::format(format, std::forward<Values>(values)...) + " {");
    ++depth_;
  }
  void close(std::size_t blocks = 1);

  /// A name that is not taken yet.
  Text fresh(std::string_view stem);
  /// Declares a constant, and gives its name.
  Text let(std::string_view type, std::string_view stem, const std::string& expression);
  /// The same for a count or an offset. A name or a number stands for itself.
  Text let_index(std::string_view stem, const std::string& expression);

  /// A size or a stride. 0 and 1 are never arguments, because they shape the code.
  Text number(Index value);
  /// A 64-bit number that does not shape the code.
  Text wide_number(Index value);
  /// Where an operand starts in its array, in bytes.
  Text offset(Index bytes);
  Text constant(double value, DType type);
  /// The name of the array with this number in the caller's own count.
  Text array(int number);
  /// Puts a function's definition before the kernel, once.
  void define(std::string_view function);
  /// Offsets are 32 bits wide unless one may reach further.
  void note_reach(double elements);
  /// At least this much local memory, as the bytes `local_bytes`.
  void need_local(Index bytes);

  /// The whole kernel, without the prelude.
  std::string text(Index group_size) const;
  const std::string& statements() const { return statements_; }
  const std::vector<std::string_view>& functions() const { return functions_; }
  const std::vector<int>& arrays() const { return arrays_; }
  const std::vector<std::int64_t>& numbers() const { return numbers_; }

 private:
  void add_line(std::string_view text);
  Text argument(std::int64_t value);

  bool takes_shapes_;
  std::size_t offset_arguments_;
  std::string statements_;
  int depth_ = 1;
  int names_ = 0;
  std::vector<std::string_view> functions_;
  std::vector<int> arrays_;
  std::vector<std::int64_t> numbers_;
  bool is_far_ = false;
  bool is_serial_ = false;
  Index local_bytes_ = 0;
};

/// The value, converted as a tensor's element is.
Text literal(double value, DType type);
/// The element whose bits an integer holds.
Text from_bits(const Text& bits, DType type);

// Arithmetic on counts that leaves out zeros and ones.
Text plus(const Text& a, const Text& b);
Text times(const Text& a, const Text& b);
Text quotient_up(const Text& a, const Text& b);

}  // namespace weft::printer
