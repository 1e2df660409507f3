#include "io/cells.h"

#include <csv.h>

#include <algorithm>
#include <locale>
#include <map>

namespace weft {
namespace {

/// The bytes start with a byte-order mark.
std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with('\xfe') ? 0 : 1;
  const auto byte_at = [&](std::size_t place) { return static_cast<unsigned char>(bytes[place]); };
  std::u16string units(bytes.size() / 2 - 1, u'\0');
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    units[unit] = static_cast<char16_t>(byte_at(2 * unit + 2 + high) << 8 | byte_at(2 * unit + 3 - high));
  }
  // A unit becomes at most three bytes.
  std::u8string text(units.size() * 3, u8'\0');
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, text.data(), text.data() + text.size(), written);
  const auto end = static_cast<std::size_t>(2 * (read - units.data() + 1));
  if (end < bytes.size()) fail("its UTF-16 is truncated or damaged at byte {}", end);
  return {text.data(), written};
}

/// Takes the first line off `text`, with its LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  const auto length = static_cast<std::size_t>(std::ranges::find_if(text, ends_line) - text.begin());
  const std::string_view line = text.substr(0, length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

/// libcsv, given a line at a time so that each row knows where it starts.
class RowParser {
 public:
  explicit RowParser(char separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  ~RowParser() { csv_free(&parser_); }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  /// The row that this line ends, if any. It lasts until the next call.
  const CellRow* take(std::string_view line, Index number, bool is_last) {
    if (is_complete_) row_.cells.clear();
    if (is_complete_ || !is_open_) row_.line = number;
    is_complete_ = false;
    if (csv_parse(&parser_, line.data(), line.size(), add_cell, end_row, this) != line.size()) throw std::bad_alloc();
    if (is_last && !is_complete_) {
      csv_parse(&parser_, "\n", 1, add_cell, end_row, this);
      row_.is_unclosed = !is_complete_;
      csv_fini(&parser_, add_cell, end_row, this);
    }
    if (is_out_of_memory_) throw std::bad_alloc();
    // Only quotes carry a row past the end of a line.
    is_open_ = !is_complete_ && (is_open_ || line.find('"') != std::string_view::npos);
    row_.width = row_.cells.size();
    while (is_complete_ && !row_.cells.empty() && row_.cells.back().empty()) row_.cells.pop_back();
    return is_complete_ && !row_.cells.empty() ? &row_ : nullptr;
  }

 private:
  static void add_cell(void* text, std::size_t length, void* self) noexcept {
    RowParser& reader = *static_cast<RowParser*>(self);
    if (length == 0 && csv_get_delim(&reader.parser_) == ' ') return;
    try {
      reader.row_.cells.emplace_back(std::string_view(static_cast<const char*>(text), length));
    } catch (const std::bad_alloc&) {
      reader.is_out_of_memory_ = true;
    }
  }

  static void end_row(int /*ending*/, void* self) noexcept { static_cast<RowParser*>(self)->is_complete_ = true; }

  csv_parser parser_{};
  CellRow row_;
  bool is_complete_ = false;
  bool is_open_ = false;
  bool is_out_of_memory_ = false;
};

constexpr int sample_rows = 200;

struct UsualWidth {
  std::size_t cells = 0;
  int rows = 0;
};

/// The commonest width of the sampled rows that a separator parts.
UsualWidth usual_width(std::string_view text, char separator, Index skip) {
  std::map<std::size_t, int> counts;
  UsualWidth usual;
  int rows = 0;
  for_each_row(text, separator, skip, [&](const CellRow& row) {
    if (row.width > 1 && ++counts[row.width] > usual.rows) usual = {row.width, counts[row.width]};
    return ++rows < sample_rows;
  });
  return usual;
}

/// Whether semicolons are only text in some cells. Decimal commas part rows too, but not the header, and a title with
/// one comma looks like a header of two names.
bool commas_part_better(std::string_view text, Index skip) {
  const UsualWidth by_commas = usual_width(text, ',', skip);
  const int by_semicolons = usual_width(text, ';', skip).rows;
  return by_commas.rows > (by_commas.cells > 2 ? by_semicolons : 2 * by_semicolons);
}

}  // namespace

void require_no_null_bytes(std::string_view text) {
  if (text.find('\0') != std::string::npos) {
    fail("it holds null bytes: save it as CSV in UTF-8, or in UTF-16 with a byte-order mark");
  }
}

std::string read_table_text(InputFile& file) {
  std::string text = file.read_text(file.size(), "the text");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  require_no_null_bytes(text);
  return text;
}

void for_each_row(std::string_view text, char separator, Index skip, const std::function<bool(const CellRow&)>& visit) {
  RowParser parser(separator);
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const CellRow* row = number > skip ? parser.take(line, number, text.empty()) : nullptr;
    if (row != nullptr && !visit(*row)) return;
  }
}

char find_separator(std::string_view text, Index skip) {
  for (const char separator : {'\t', ';', ',', ' '}) {
    int rows = 0;
    int parted = 0;
    bool parts_last = false;
    for_each_row(text, separator, skip, [&](const CellRow& row) {
      // A tab at the end of a line may be stray.
      parts_last = (separator == '\t' ? row.cells.size() : row.width) > 1;
      parted += parts_last ? 1 : 0;
      return ++rows < sample_rows;
    });
    // Titles may outnumber the rows of a short table, and a note may follow a long one.
    if (parts_last || 2 * parted > rows) return separator == ';' && commas_part_better(text, skip) ? ',' : separator;
  }
  return no_separator;
}

}  // namespace weft
