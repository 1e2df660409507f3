#include <algorithm>
#include <bit>

#include "core/system.h"
#include "io/table_block.h"

namespace weft {
namespace {

std::size_t block_of(const Table::Storage& storage, Index row) {
  return std::ranges::upper_bound(storage.blocks, row, {}, &TableBlock::first_row) - storage.blocks.begin() - 1;
}

/// Fills `out` by `from_narrow` of each cell in four bytes, or with the bits of each that takes eight.
template <class Value>
void read_cells(Table::Storage& storage, Index column, Index first, std::span<Value> out, bool is_right_kind,
                Value (*from_narrow)(std::int32_t)) {
  if (!is_right_kind) fail("table: column \"{}\" holds another kind of value", storage.columns[column].name);
  if (first < 0 || first > storage.rows - std::ssize(out)) {
    fail("table: {} rows from row {} on are outside its {}", out.size(), first, storage.rows);
  }
  if (out.empty()) return;
  if (block_of(storage, first) < storage.released_blocks) fail("table: row {} has been released", first);
  for (std::size_t place = block_of(storage, first); !out.empty(); ++place) {
    TableBlock& block = storage.blocks[place];
    const Index start = first - block.first_row;
    const Index count = std::min(block.rows - start, std::ssize(out));
    if (block.wide[column].empty()) {
      std::ranges::transform(block.narrow_column(column).subspan(start, count), out.begin(), from_narrow);
    } else if constexpr (sizeof(Value) == sizeof(std::int64_t)) {
      std::ranges::transform(std::span(block.wide[column]).subspan(start, count), out.begin(),
                             [](std::int64_t bits) { return std::bit_cast<Value>(bits); });
    }
    first += count;
    out = out.subspan(count);
  }
}

ColumnKind kind_of(const Table::Storage& storage, Index column) {
  if (column < 0 || column >= std::ssize(storage.columns)) {
    fail("table: there is no column {} among its {}", column, storage.columns.size());
  }
  return storage.columns[column].kind;
}

}  // namespace

Index Table::rows() const { return storage_->rows; }
const std::vector<Column>& Table::columns() const { return storage_->columns; }
bool Table::has_header() const { return storage_->has_header; }

Index Table::line_of(Index row) const {
  if (row < 0 || row >= rows()) fail("table: there is no row {} among its {}", row, rows());
  const TableBlock& block = storage_->blocks[block_of(*storage_, row)];
  row -= block.first_row;
  const auto run = std::ranges::upper_bound(block.line_runs, row, {}, &std::pair<Index, Index>::first) - 1;
  return run->second + row - run->first;
}

void Table::read_numbers(Index column, Index first, std::span<double> out) const {
  read_cells<double>(*storage_, column, first, out, kind_of(*storage_, column) == ColumnKind::number, value_of);
}

void Table::read_times(Index column, Index first, std::span<std::int64_t> out) const {
  const ColumnKind kind = kind_of(*storage_, column);
  read_cells<std::int64_t>(*storage_, column, first, out, kind == ColumnKind::time || kind == ColumnKind::time_of_day,
                           [](std::int32_t) { return missing_time; });
}

void Table::read_codes(Index column, Index first, std::span<std::int32_t> out) const {
  read_cells<std::int32_t>(*storage_, column, first, out, kind_of(*storage_, column) == ColumnKind::text,
                           [](std::int32_t code) { return code; });
}

void Table::release_rows_before(Index row) {
  for (std::size_t& place = storage_->released_blocks; place < storage_->blocks.size(); ++place) {
    TableBlock& block = storage_->blocks[place];
    if (block.first_row + block.rows > row) return;
    discard_pages(std::as_writable_bytes(std::span(block.narrow)));
    for (std::vector<std::int64_t>& cells : block.wide) discard_pages(std::as_writable_bytes(std::span(cells)));
    block.narrow = std::vector<std::int32_t>();
    block.wide.clear();
  }
}

}  // namespace weft
