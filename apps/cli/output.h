#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "weft/train/score.h"

namespace weft::cli {

using Record = nlohmann::ordered_json;

/// Writes and flushes a result on standard output. Throws if it does not arrive.
void print(std::string_view text);
/// One line of `--json`.
void print_record(const Record& record);
/// Writes a message on standard error. The work goes on if no one is listening.
void tell(std::string_view text);
/// Makes those three write nothing, or write again.
void set_silent(bool silent);

/// JSON has no number for infinities and NaN, which are text, as in a design.
Record record_of(const AttributeValue& value);
Record record_of(const Score& score);
/// The same with each class's precision and recall.
Record full_record_of(const Score& score);
/// "loss 0.0312, accuracy 99.10% (baseline 11.35%)"
std::string describe(const Score& score);
/// The same with the number of rows, and with what the baseline is.
std::string describe_in_full(const Score& score);
/// A table of each class's precision and recall. Empty for a regression.
std::string describe_classes(const Score& score);
/// What to say of a forecast that does not beat its baseline.
std::string learnt_nothing(const Score& score);

}  // namespace weft::cli
