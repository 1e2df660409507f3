#include "weft/model/answers.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>

#include "core/fail.h"
#include "model/extension.h"
#include "weft/io/atomic_file.h"
#include "weft/io/npy.h"

namespace weft {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 16;

bool starts_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || std::string_view("=+-@").find(text[start]) == std::string_view::npos)
    return false;
  // A signed number, or a sign alone, is harmless.
  const bool is_signed = text[start] == '+' || text[start] == '-';
  return !is_signed || text.find_first_not_of("0123456789.", start + 1) != std::string_view::npos;
}

std::string csv_field(std::string text) {
  if (starts_formula(text)) text.insert(0, 1, '\'');
  // Some spreadsheets split lines at semicolons or tabs, where a formula could start too.
  for (std::size_t at = 0; (at = text.find_first_of(";\t\r\n", at)) != std::string::npos;) {
    if (starts_formula(std::string_view(text).substr(++at))) text.insert(at, 1, '\'');
  }
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

std::string header_of(const Task& task, std::size_t width, bool has_times, bool has_files) {
  std::string header = has_times ? "prediction,time" : "prediction";
  if (has_files) header += ",file";
  if (classifies(task.loss)) {
    // A single output is the probability of the second class.
    for (const std::string& name : std::span(task.classes).last(width))
      header += ',' + csv_field("probability_" + name);
  } else {
    for (std::size_t column = 2; column <= width; ++column) header += fmt::format(",prediction_{}", column);
  }
  return header + '\n';
}

template <class Number>
std::string chosen_classes(const Task& task, std::span<const Number> probabilities) {
  if (task.loss == Loss::cross_entropy) {
    return task.classes[static_cast<std::size_t>(std::ranges::max_element(probabilities) - probabilities.begin())];
  }
  if (probabilities.size() == 1) return task.classes[probabilities.front() > 0.5 ? 1 : 0];
  std::vector<std::string_view> present;
  for (std::size_t label = 0; label < probabilities.size(); ++label) {
    if (probabilities[label] > 0.5) present.emplace_back(task.classes[label]);
  }
  return fmt::format("{}", fmt::join(present, ";"));
}

template <class Number>
void format_rows(const Task& task, const Tensor& answers, const std::function<void(std::string_view)>& write,
                 const TimeOfRow& time_of, std::span<const std::string> files) {
  const auto width = static_cast<std::size_t>(answers.shape().from(1).elements());
  const Tensor packed = answers.to_host().to(dtype_of<Number>()).contiguous();
  std::string text = header_of(task, width, static_cast<bool>(time_of), !files.empty());
  Index number = 0;
  for (std::span<const Number> rest = packed.data<Number>(); !rest.empty(); rest = rest.subspan(width), ++number) {
    const std::span<const Number> row = rest.first(width);
    text += classifies(task.loss) ? csv_field(chosen_classes(task, row)) : fmt::format("{}", row.front());
    if (time_of) text += ',' + time_of(number);
    if (!files.empty()) text += ',' + csv_field(files[number]);
    for (const Number value : row.subspan(classifies(task.loss) ? 0 : 1))
      fmt::format_to(std::back_inserter(text), ",{}", value);
    text += '\n';
    if (text.size() >= piece_bytes) {
      write(text);
      text.clear();
    }
  }
  write(text);
}

}  // namespace

void format_answers(const Task& task, const Tensor& answers, const std::function<void(std::string_view)>& write,
                    const TimeOfRow& time_of, std::span<const std::string> files) {
  const Index width = answers.shape().from(1).elements();
  if (classifies(task.loss) && std::ssize(task.classes) != std::max<Index>(width, 2)) {
    fail("answers of the shape {} are not those of a model with {} classes", answers.shape(), task.classes.size());
  }
  if (!files.empty() && std::ssize(files) != answers.size(0))
    fail("{} files cannot name {} answers", files.size(), answers.size(0));
  if (answers.dtype() == DType::float64) {
    format_rows<double>(task, answers, write, time_of, files);
  } else {
    format_rows<float>(task, answers, write, time_of, files);
  }
}

void save_answers(const std::filesystem::path& path, const Task& task, const Tensor& answers, const TimeOfRow& time_of,
                  std::span<const std::string> files) {
  if (has_extension(path, ".npy")) {
    write_npy(path, answers);
    return;
  }
  AtomicFile file(path);
  format_answers(task, answers, [&](std::string_view text) { file.write(text); }, time_of, files);
  file.commit();
}

}  // namespace weft
