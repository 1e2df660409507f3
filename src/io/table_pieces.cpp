#include "io/table_pieces.h"

#include "io/cells.h"

namespace weft {
namespace {

constexpr std::size_t sample_bytes = std::size_t{4} << 20;
constexpr std::size_t most_row_bytes = std::size_t{64} << 20;

/// The length of the whole lines. A last CR may be the first half of an ending.
std::size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

/// The length of the whole rows. As in libcsv, a quote opens only at a cell's start, and closes only at its end.
std::size_t whole_rows(std::string_view text, char separator) {
  text = text.substr(0, whole_lines(text));
  const std::string_view spaces = separator == ' ' ? "" : (separator == '\t' ? " " : " \t");
  const auto parts_cells = [&](std::size_t place) {
    return place == std::string_view::npos || text[place] == separator || text[place] == '\r' || text[place] == '\n';
  };
  std::size_t whole = 0;
  std::size_t outside = 0;
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"', quote + 1)) {
    if (!parts_cells(text.substr(0, quote).find_last_not_of(spaces))) continue;
    if (const std::size_t end = text.substr(outside, quote - outside).find_last_of("\r\n");
        end != std::string_view::npos) {
      whole = outside + end + 1;
    }
    do {
      quote = text.find('"', quote + 1);
      while (quote != std::string_view::npos && text[quote + 1] == '"') quote = text.find('"', quote + 2);
      if (quote == std::string_view::npos) return whole;
    } while (!parts_cells(text.find_first_not_of(spaces, quote + 1)));
    outside = quote;
  }
  return text.size();
}

Index count_lines(const std::string& text) {
  Index count = 0;
  for (std::size_t start = 0; start < text.size(); start += 255) {
    // Narrow sums fill the vector lanes.
    std::uint8_t some = 0;
    for (std::size_t place = start; place < std::min(start + 255, text.size()); ++place) {
      some += static_cast<int>(text[place] == '\n') |
              (static_cast<int>(text[place] == '\r') & static_cast<int>(text[place + 1] != '\n'));
    }
    count += some;
  }
  return count;
}

}  // namespace

TablePieces::TablePieces(InputFile& file) : file_(file), unread_(file.size()) {
  if (unread_ <= sample_bytes || file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff")) {
    text_ = read_table_text(file);
    unread_ = 0;
  } else {
    fill(sample_bytes);
    if (text_.starts_with("\xef\xbb\xbf")) taken_ = 3;
  }
}

void TablePieces::fill(std::size_t bytes) {
  const std::size_t held = text_.size() - taken_;
  if (held >= bytes || unread_ == 0) return;
  const std::size_t more = std::min<std::uint64_t>(bytes - held, unread_);
  text_.erase(0, std::exchange(taken_, 0));
  text_.resize(held + more);
  file_.read(std::as_writable_bytes(std::span(text_).subspan(held)), "the text");
  require_no_null_bytes(std::string_view(text_).substr(held));
  unread_ -= more;
}

std::string_view TablePieces::peek() {
  const std::string_view text = std::string_view(text_).substr(taken_);
  return unread_ == 0 ? text : text.substr(0, whole_lines(text));
}

TextPiece TablePieces::take(std::size_t bytes, char separator) {
  for (;; bytes *= 2) {
    fill(bytes);
    const std::string_view text = std::string_view(text_).substr(taken_, bytes);
    const bool is_last = unread_ == 0 && taken_ + text.size() == text_.size();
    const std::size_t length = is_last ? text.size() : whole_rows(text, separator);
    if (length > 0 || is_last) {
      TextPiece piece{.text = std::string(text.substr(0, length)), .first_line = line_};
      piece.lines = count_lines(piece.text);
      line_ += piece.lines;
      taken_ += length;
      return piece;
    }
    if (bytes >= most_row_bytes) {
      fail("the row on line {} is longer than {} MiB, or opens a quote that is never closed", line_,
           most_row_bytes >> 20);
    }
  }
}

}  // namespace weft
