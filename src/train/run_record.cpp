#include "train/run_record.h"

#include "core/fail.h"
#include "model/json.h"

namespace weft {
namespace {

constexpr Index run_version = 1;
/// So that sums of counts cannot overflow.
constexpr Index most_count = Index{1} << 60;

}  // namespace

std::string text_of(const RunRecord& record) {
  Json json{{"version", run_version},        {"identity", record.identity}, {"epoch", record.epoch},
            {"step", record.step},           {"seconds", record.seconds},   {"best_epoch", record.best_epoch},
            {"best_loss", record.best_loss}, {"plateaus", record.plateaus}};
  if (record.earlier_epochs > 0) json["earlier_epochs"] = record.earlier_epochs;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

RunRecord parse_run_record(std::string_view text) {
  const Json json = parse_json(text);
  // First, since a newer version may have other keys.
  if (json.is_object()) require_version(member(json, "version"), "checkpoint", run_version);
  require_object(
      json, "a run",
      {"version", "identity", "epoch", "step", "seconds", "best_epoch", "best_loss", "plateaus", "earlier_epochs"});
  const auto count = [&](const char* key, Index least) {
    const Index value = as_integer(member(json, key), key);
    if (value < least) fail("{} must be at least {}, not {}", key, least, value);
    if (value > most_count) fail("{} must be at most {}, not {}", key, most_count, value);
    return value;
  };
  const auto number = [&](const char* key) {
    if (!member(json, key).is_number()) fail_expecting("a number", member(json, key), key);
    return member(json, key).get<double>();
  };
  RunRecord record{{},
                   count("epoch", 1),
                   count("step", 0),
                   number("seconds"),
                   count("best_epoch", 0),
                   number("best_loss"),
                   count("plateaus", 0),
                   json.contains("earlier_epochs") ? count("earlier_epochs", 0) : 0};
  for (const auto& entry : member(json, "identity").items()) {
    record.identity[entry.key()] = as_text(entry.value(), entry.key());
  }
  return record;
}

}  // namespace weft
