#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

#include "weft/model/task.h"

namespace weft {

/// The time that the answer of this number follows.
using TimeOfRow = std::function<std::string(Index)>;

/// Hands `write` the answers as CSV, piece by piece: a header, then a line for each row. The first column holds the
/// class's name or the value. Numbers read back exactly, whatever the locale. With `time_of`, the second column is
/// `time`, and with `files` it is `file`. A name that a spreadsheet would run as a formula gets an apostrophe in front.
void format_answers(const Task& task, const Tensor& answers, const std::function<void(std::string_view)>& write,
                    const TimeOfRow& time_of = {}, std::span<const std::string> files = {});

/// Saves atomically: the answers alone if the name ends in `.npy`, and CSV otherwise.
void save_answers(const std::filesystem::path& path, const Task& task, const Tensor& answers,
                  const TimeOfRow& time_of = {}, std::span<const std::string> files = {});

}  // namespace weft
