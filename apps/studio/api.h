#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/fail.h"
#include "model/json.h"
#include "weft/ops/attribute.h"

// What all handlers share. web/src/api describes each request and answer.
namespace weft::studio {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// An error that the page treats in its own way. Any other is the client's "invalid".
class Refusal : public Error {
 public:
  enum class Kind : std::uint8_t { token, forbidden, missing, stale, exists, cancelled, too_large };

  Refusal(Kind cause, const std::string& message) : Error(message), kind(cause) {}

  Kind kind;
};

/// A request's JSON object. A null counts as absent, and a field with no default must be given.
class Fields {
 public:
  explicit Fields(const Json& object);

  bool has(const char* key) const;
  const Json& operator[](const char* key) const { return member(object_, key); }
  std::string text(const char* key, const std::optional<std::string>& otherwise = {}) const;
  Index integer(const char* key, Index low, Index high, std::optional<Index> otherwise = {}) const;
  double number(const char* key) const;
  /// False if absent.
  bool flag(const char* key) const;
  /// Empty if absent.
  const Json& object(const char* key) const;

 private:
  const Json& object_;
};

/// The largest integer that JavaScript holds exactly.
constexpr Index max_exact_integer = Index{1} << 53;

/// Text for what JSON has no number for.
Json json_of(double number);
Json json_of(const AttributeValue& value);
Json json_of(const Shape& shape);
/// Null if it is empty.
Json text_or_null(const std::string& text);
/// Bytes that are not UTF-8, as a file's name may have, become U+FFFD.
std::string text_of(const Json& json);

Json read_json(const fs::path& path);
/// Returns once it is on the disk.
void write_json(const fs::path& path, const Json& json);

Index milliseconds_since_1970();
double seconds_since(Clock::time_point start);
/// From the system's source of randomness.
std::string random_hex(int digits);

}  // namespace weft::studio
