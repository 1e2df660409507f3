#pragma once

#include <chrono>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace weft {

/// One cell of a table: a number, or text as a file would spell it. NaN, "", "NA" and `std::nullopt` are missing.
/// In a column of dates or times, a number counts days since 1970 began.
struct CellValue {
  template <class Number>
    requires std::is_arithmetic_v<Number>
  CellValue(Number number) : value(static_cast<double>(number)) {}
  CellValue(std::string text) : value(std::move(text)) {}
  CellValue(const char* text) : value(std::string(text)) {}
  CellValue(std::nullopt_t /*missing*/) : value(std::numeric_limits<double>::quiet_NaN()) {}
  template <class Duration>
  CellValue(std::chrono::sys_time<Duration> time)
      : value(std::chrono::duration<double, std::chrono::days::period>(time.time_since_epoch()).count()) {}

  std::variant<double, std::string> value;
};

/// A column's name and its cells, one for each row: `{"mass", 4200}` or `{"island", {"Dream", "Biscoe"}}`.
struct NamedColumn {
  NamedColumn(std::string column, CellValue only) : name(std::move(column)), cells{std::move(only)} {}
  NamedColumn(std::string column, std::initializer_list<CellValue> all) : name(std::move(column)), cells(all) {}
  template <class Value>
  NamedColumn(std::string column, const std::vector<Value>& all)
      : name(std::move(column)), cells(all.begin(), all.end()) {}

  std::string name;
  std::vector<CellValue> cells;
};

}  // namespace weft
