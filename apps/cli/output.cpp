#include "cli/output.h"

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "cli/listing.h"
#include "core/fail.h"
#include "core/overloaded.h"
#include "io/file_system.h"

namespace weft::cli {
namespace {

bool is_silent = false;

std::string describe_value(const Score& score, double value) {
  return score.is_accuracy ? fmt::format("{:.2f}%", 100 * value) : fmt::format("{:.5g}", value);
}

const char* metric_of(const Score& score) { return score.is_accuracy ? "accuracy" : "rmse"; }

std::string describe_own(const Score& score) {
  return fmt::format("loss {:.4g}, {} {}", score.loss, metric_of(score), describe_value(score, score.value));
}

}  // namespace

std::string learnt_nothing(const Score& score) {
  return fmt::format(
      "The model learnt nothing: on these rows it is not clearly better than {}",
      score.is_accuracy ? "repeating the last class, or the commonest" : "the last value plus the average change");
}

void print(std::string_view text) {
  if (is_silent) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", last_system_error());
  }
}

void print_record(const Record& record) { print(record.dump(-1, ' ', false, Record::error_handler_t::replace) + '\n'); }

void tell(std::string_view text) {
  if (!is_silent) std::fwrite(text.data(), 1, text.size(), stderr);
}

void set_silent(bool silent) { is_silent = silent; }

Record record_of(const AttributeValue& value) {
  const auto of_number = [](double number) {
    return std::isfinite(number) ? Record(number) : Record(std::isnan(number) ? "nan" : (number > 0 ? "inf" : "-inf"));
  };
  const auto of_numbers = [&](const std::vector<double>& numbers) {
    Record list = Record::array();
    for (const double number : numbers) list.push_back(of_number(number));
    return list;
  };
  return std::visit(Overloaded{of_number, of_numbers, [](const auto& held) { return Record(held); }}, value);
}

Record record_of(const Score& score) {
  Record record{{"rows", score.rows}, {"loss", score.loss}, {metric_of(score), score.value}};
  if (score.baseline) record["baseline"] = *score.baseline;
  return record;
}

Record full_record_of(const Score& score) {
  Record record = record_of(score);
  const auto or_null = [](std::optional<double> share) { return share ? Record(*share) : Record(); };
  for (const ClassScore& each : score.classes) {
    record["classes"].push_back({{"name", each.name},
                                 {"rows", each.rows},
                                 {"precision", or_null(each.precision())},
                                 {"recall", or_null(each.recall())}});
  }
  return record;
}

std::string describe(const Score& score) {
  if (!score.baseline) return describe_own(score);
  return fmt::format("{} (baseline {})", describe_own(score), describe_value(score, *score.baseline));
}

std::string describe_classes(const Score& score) {
  if (score.classes.empty()) return "";
  const auto or_dash = [&](std::optional<double> share) { return share ? describe_value(score, *share) : "-"; };
  std::vector<Line> lines{{"class", "rows", "precision", "recall"}};
  for (const ClassScore& each : score.classes) {
    if (each.rows + each.answered == 0) continue;
    lines.push_back({each.name, std::to_string(each.rows), or_dash(each.precision()), or_dash(each.recall())});
  }
  return table_of(lines, 1);
}

std::string describe_in_full(const Score& score) {
  std::string text = fmt::format("{} on {} rows", describe_own(score), score.rows);
  if (!score.baseline) return text;
  if (score.repeats_last_value) {
    return fmt::format("{} (repeating the last value gives {}){}", text, describe_value(score, *score.baseline),
                       score.beats_baseline() ? "" : fmt::format("\n{}", learnt_nothing(score)));
  }
  return fmt::format("{} (always answering the {} gives {}{})", text, score.is_accuracy ? "commonest class" : "mean",
                     describe_value(score, *score.baseline), score.beats_baseline() ? "" : ": the model is no better");
}

}  // namespace weft::cli
