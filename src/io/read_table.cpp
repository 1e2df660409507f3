#include <algorithm>
#include <deque>
#include <future>
#include <unordered_map>

#include "core/system.h"
#include "io/table_block.h"

namespace weft {
namespace {

using Plans = std::vector<ColumnPlan>;
using Evidence = std::vector<ColumnEvidence>;

/// Joins the pieces of a file, which come in order.
class Assembly {
 public:
  explicit Assembly(const TableFrame& frame) : evidence(frame.names.size()), codes_(frame.names.size()) {
    for (const std::string& name : frame.names) storage->columns.push_back({.name = name});
    storage->has_header = frame.has_header;
  }

  void add(ParsedPiece parsed) {
    for (std::size_t column = 0; column < evidence.size(); ++column) {
      evidence[column].append(parsed.evidence[column]);
      if (!parsed.texts[column].empty()) recode(parsed, column);
    }
    parsed.block.first_row = storage->rows;
    storage->rows += parsed.block.rows;
    if (parsed.block.rows > 0) storage->blocks.push_back(std::move(parsed.block));
  }

  std::shared_ptr<Table::Storage> storage = std::make_shared<Table::Storage>();
  Evidence evidence;

 private:
  void recode(ParsedPiece& parsed, std::size_t column) {
    std::vector<std::string>& texts = storage->columns[column].texts;
    std::vector<std::int32_t> codes;
    for (std::string& text : parsed.texts[column]) {
      const auto [entry, is_new] = codes_[column].try_emplace(std::move(text), texts.size());
      if (is_new) texts.push_back(entry->first);
      codes.push_back(entry->second);
    }
    for (std::int32_t& code : parsed.block.narrow_column(column)) code = code == missing_code ? code : codes[code];
  }

  std::vector<std::unordered_map<std::string, std::int32_t>> codes_;
};

/// Decides what the columns are from the cells seen so far.
class Judge {
 public:
  Judge(const TableFrame& frame, const TableOptions& options) : frame_(frame), options_(options) {
    for (const std::string& name : frame.names)
      forced_.push_back(options.kind_of ? options.kind_of(name) : std::nullopt);
  }

  Plans plans(const Evidence& evidence) const {
    Plans all = hoped_for(evidence);
    for (std::size_t column = 0; column < all.size(); ++column) {
      if (!forced_[column] && evidence[column].first_misfit(all[column])) all[column] = {ColumnKind::text};
    }
    return all;
  }

  void describe(const Evidence& evidence, std::vector<Column>& columns) const {
    const Plans hopes = hoped_for(evidence);
    const Ways ways = file_ways(evidence);
    for (std::size_t place = 0; place < columns.size(); ++place) {
      Column& column = columns[place];
      const ColumnKind kind = hopes[place].kind;
      column.missing = evidence[place].missing();
      column.odd_cell = evidence[place].first_misfit(hopes[place]);
      column.kind = column.odd_cell ? ColumnKind::text : kind;
      if (column.odd_cell && forced_[place]) {
        fail("line {}, column \"{}\": \"{:.40}\" is not a {}", column.odd_cell->line, column.name,
             column.odd_cell->text,
             kind == ColumnKind::number ? "number" : (kind == ColumnKind::time ? "date" : "time of day"));
      }
      const std::optional<Cell>& doubt = evidence[place].first_doubtful(column.kind);
      if (doubt && !way_of(evidence[place], kind, ways)) {
        column.ambiguity =
            fmt::format("line {}, column \"{}\": \"{}\" {}", doubt->line, column.name, doubt->text,
                        kind == ColumnKind::number
                            ? "may have a decimal mark or a mark between thousands: say which is the "
                              "decimal mark, or save the file without marks between thousands"
                            : "may start with the day or with the month: say which, or write dates as 2024-01-31");
      }
    }
  }

 private:
  /// For numbers, then for dates.
  using Ways = std::array<std::optional<int>, 2>;

  ColumnKind kind_of(const Evidence& evidence, std::size_t column) const {
    return forced_[column].value_or(evidence[column].usual_kind());
  }

  /// The ways on which all columns that show one agree.
  Ways file_ways(const Evidence& evidence) const {
    std::array<std::array<bool, 2>, 2> seen{};
    for (std::size_t column = 0; column < evidence.size(); ++column) {
      const ColumnKind kind = kind_of(evidence, column);
      const std::optional<int> way = evidence[column].demanded_way(kind);
      if (way) seen[kind == ColumnKind::number ? 0 : 1][*way] = true;
    }
    const auto agreed = [](std::array<bool, 2> ways) {
      return ways[0] != ways[1] ? std::optional<int>(ways[1]) : std::nullopt;
    };
    return {agreed(seen[0]), agreed(seen[1])};
  }

  std::optional<int> way_of(const ColumnEvidence& evidence, ColumnKind kind, const Ways& ways) const {
    const bool is_number = kind == ColumnKind::number;
    if (is_number && options_.decimal) return *options_.decimal == ',' ? 1 : 0;
    if (kind == ColumnKind::time && options_.day_first) return *options_.day_first ? 0 : 1;
    if (const std::optional<int> own = evidence.demanded_way(kind)) return own;
    const std::optional<Cell>& doubt = evidence.first_doubtful(kind);
    if (!doubt) return 0;
    if (ways[is_number ? 0 : 1]) return ways[is_number ? 0 : 1];
    // Semicolons come from the countries where a point groups thousands. Dates with points start with the day.
    const bool has_point = doubt->text.substr(0, is_number ? std::string::npos : 3).find('.') != std::string::npos;
    return has_point && !(is_number && frame_.separator == ';') ? std::optional(0) : std::nullopt;
  }

  Plans hoped_for(const Evidence& evidence) const {
    const Ways ways = file_ways(evidence);
    Plans all;
    for (std::size_t column = 0; column < evidence.size(); ++column) {
      const ColumnKind kind = kind_of(evidence, column);
      all.push_back({kind, way_of(evidence[column], kind, ways).value_or(0)});
    }
    return all;
  }

  const TableFrame& frame_;
  const TableOptions& options_;
  std::vector<std::optional<ColumnKind>> forced_;
};

Assembly read_rows(TablePieces& pieces, const TableFrame& frame, const Plans& plans, std::optional<Index> most_rows) {
  // Enough rows that what a piece keeps for each column hardly counts.
  const std::size_t bytes = std::clamp<std::size_t>(plans.size() << 12, std::size_t{1} << 20, std::size_t{32} << 20);
  const auto at_once = static_cast<std::size_t>(most_rows ? 0 : usable_cores());
  Assembly assembly(frame);
  std::deque<std::future<ParsedPiece>> pending;
  for (bool goes_on = true; goes_on;) {
    const Index wanted = most_rows.value_or(std::numeric_limits<Index>::max()) - assembly.storage->rows;
    TextPiece piece = wanted > 0 ? pieces.take(bytes, frame.separator) : TextPiece();
    goes_on = !piece.text.empty();
    if (goes_on) {
      // Where no thread can start, `std::async` takes its arguments a second time, so none may be moved into it.
      const auto shared = std::make_shared<const TextPiece>(std::move(piece));
      const auto parse = [&, shared, wanted] { return parse_piece(*shared, frame, plans, wanted); };
      pending.push_back(std::async(parse));
    }
    for (; pending.size() > (goes_on ? at_once : 0); pending.pop_front()) assembly.add(pending.front().get());
  }
  return assembly;
}

}  // namespace

Table read_table(const std::filesystem::path& path, const TableOptions& options) {
  if (options.decimal.value_or('.') != '.' && options.decimal != ',') {
    fail("read_table: the decimal mark is a point or a comma, not '{}'", *options.decimal);
  }
  TableFrame frame;
  std::optional<Judge> judge;
  Plans plans;
  // The first rows nearly always tell what the columns are. If a later cell says otherwise, the file is read again.
  constexpr Index sample_rows = 1000;
  constexpr int passes = 3;
  for (int pass = 0; pass < passes; ++pass) {
    const std::shared_ptr<Table::Storage> storage = read_file(path, [&](InputFile& file) {
      TablePieces pieces(file);
      if (pass == 0) {
        frame = find_frame(pieces.peek(), options);
        judge.emplace(frame, options);
        plans.resize(frame.names.size());
      }
      const std::optional<Index> most_rows =
          pass == 0 ? std::min(sample_rows, options.most_rows.value_or(sample_rows)) : options.most_rows;
      const Assembly assembly = read_rows(pieces, frame, plans, most_rows);
      const Plans found = judge->plans(assembly.evidence);
      if (std::exchange(plans, found) != found || pass == 0) return std::shared_ptr<Table::Storage>();
      judge->describe(assembly.evidence, assembly.storage->columns);
      return assembly.storage;
    });
    if (storage) return Table(storage);
  }
  fail("cannot read {}: it changed while it was read", path.string());
}

}  // namespace weft
