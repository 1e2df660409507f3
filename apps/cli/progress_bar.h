#pragma once

#include <chrono>
#include <string>

#include "weft/shape.h"

namespace weft::cli {

/// A line on standard error that is redrawn in place. It shows only on a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar() { erase(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `done` is the share of this epoch that is over.
  void show(Index epoch, Index epochs, double done);
  void show_reading(Index done, Index total);
  /// Makes way for an ordinary line.
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_due();
  void draw(const std::string& line);

  bool on_terminal_;
  /// How much was done at `start_`: a resumed run does not begin at 0.
  double first_share_ = -1;
  std::size_t drawn_width_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace weft::cli
