#pragma once

#include <string>

#include "io/input_file.h"
#include "weft/shape.h"

namespace weft {

struct TextPiece {
  std::string text;
  Index first_line = 1;
  /// How many line ends it holds.
  Index lines = 0;
};

/// A table's text, in pieces that end where rows do, so that they can be parsed apart.
class TablePieces {
 public:
  explicit TablePieces(InputFile& file);

  /// The whole lines at the start, which stay to be taken.
  std::string_view peek();
  /// About `bytes` of text, or none at the end.
  TextPiece take(std::size_t bytes, char separator);

 private:
  void fill(std::size_t bytes);

  InputFile& file_;
  std::uint64_t unread_;
  std::string text_;
  /// Of `text_`.
  std::size_t taken_ = 0;
  Index line_ = 1;
};

}  // namespace weft
