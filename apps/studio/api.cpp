#include "studio/api.h"

#include <cmath>
#include <random>

#include "cli/output.h"
#include "core/platform.h"
#include "io/input_file.h"
#include "weft/io/atomic_file.h"

namespace weft::studio {

Fields::Fields(const Json& object) : object_(object) {
  if (!object.is_object()) fail_expecting("an object", object, "the request");
}

bool Fields::has(const char* key) const { return object_.contains(key) && !object_[key].is_null(); }

std::string Fields::text(const char* key, const std::optional<std::string>& otherwise) const {
  return otherwise && !has(key) ? *otherwise : as_text((*this)[key], key);
}

Index Fields::integer(const char* key, Index low, Index high, std::optional<Index> otherwise) const {
  const Index value = otherwise && !has(key) ? *otherwise : as_integer((*this)[key], key);
  if (value < low || value > high) fail("{} must be from {} to {}, not {}", key, low, high, value);
  return value;
}

double Fields::number(const char* key) const {
  if (!(*this)[key].is_number()) fail_expecting("a number", (*this)[key], key);
  return (*this)[key].get<double>();
}

bool Fields::flag(const char* key) const {
  if (has(key) && !(*this)[key].is_boolean()) fail_expecting("true or false", (*this)[key], key);
  return has(key) && (*this)[key].get<bool>();
}

const Json& Fields::object(const char* key) const {
  static const Json empty = Json::object();
  if (has(key) && !(*this)[key].is_object()) fail_expecting("an object", (*this)[key], key);
  return has(key) ? (*this)[key] : empty;
}

Json json_of(double number) {
  if (std::isfinite(number)) return number;
  return std::isnan(number) ? "nan" : (number > 0 ? "inf" : "-inf");
}

Json json_of(const AttributeValue& value) { return cli::record_of(value); }

Json json_of(const Shape& shape) { return std::vector(shape.begin(), shape.end()); }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json read_json(const fs::path& path) {
  return read_file(path, [](InputFile& file) {
    return parse_json(file.read_text(std::min<std::uint64_t>(file.size(), max_json_bytes + 1), "its text"));
  });
}

void write_json(const fs::path& path, const Json& json) {
  const std::string text = text_of(json);
  if (text.size() > max_json_bytes) fail("cannot write {}: it passes {} MiB", path.string(), max_json_bytes >> 20);
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

Index milliseconds_since_1970() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string random_hex(int digits) {
  // Left to itself, the standard library may ask the processor instead.
  std::random_device random(is_windows ? "rand_s" : "/dev/urandom");
  std::string text;
  while (std::ssize(text) < digits) text += fmt::format("{:x}", random() % 16);
  return text;
}

}  // namespace weft::studio
