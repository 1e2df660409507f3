#include "model/json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <vector>

#include "core/fail.h"
#include "core/suggestion.h"

namespace weft {
namespace {

/// Finds faults before a document is built. The library's own callback takes quadratic time on a long list.
class JsonChecker : public Json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) fail("the key \"{}\" appears twice in one object", name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view message = error.what();
    fail("it is not valid UTF-8 JSON:{:.200}", message.substr(message.find(']') + 1));
  }

 private:
  bool open() {
    if (keys_.size() == max_json_depth) fail("its JSON nests more than {} levels deep", max_json_depth);
    keys_.emplace_back();
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parse_json(std::string_view text) {
  if (text.size() > max_json_bytes) fail("its JSON is longer than the limit of {} MiB", max_json_bytes >> 20);
  JsonChecker checker;
  Json::sax_parse(text, &checker, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

void fail_expecting(std::string_view expected, const Json& value, std::string_view what) {
  fail("{} must be {}, not {:.60}", what, expected, value.dump());
}

void require_object(const Json& value, std::string_view what, std::initializer_list<std::string_view> keys) {
  if (!value.is_object()) fail_expecting("an object", value, what);
  for (const auto& entry : value.items()) {
    if (std::ranges::find(keys, entry.key()) == keys.end()) {
      fail("unknown key \"{}\": {} takes {}{}", entry.key(), what, fmt::join(keys, ", "),
           did_you_mean(entry.key(), keys));
    }
  }
}

const Json& member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end()) fail("\"{}\" is missing", key);
  return *found;
}

const Json::array_t& as_list(const Json& value, std::string_view what) {
  if (!value.is_array()) fail_expecting("a list", value, what);
  return value.get_ref<const Json::array_t&>();
}

const std::string& as_text(const Json& value, std::string_view what) {
  if (!value.is_string()) fail_expecting("text in quotes", value, what);
  return value.get_ref<const std::string&>();
}

bool is_whole(const Json& value) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  if (value.is_number_float()) return number == std::floor(number) && std::abs(number) <= 0x1p53;
  return !value.is_number_unsigned() || value.get<std::uint64_t>() <= std::numeric_limits<Index>::max();
}

Index as_integer(const Json& value, std::string_view what) {
  if (!is_whole(value)) fail_expecting("a whole number", value, what);
  return value.get<Index>();
}

void require_version(const Json& version, std::string_view format, Index newest) {
  const Index number = as_integer(version, "the version");
  if (number < 1) fail_expecting("at least 1", version, "the version");
  if (number > newest) {
    fail("it has {} format version {}, but Weft {} reads up to version {}: open it with a newer Weft", format, number,
         WEFT_VERSION, newest);
  }
}

}  // namespace weft
