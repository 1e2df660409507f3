#include "cli/progress_bar.h"

#include <fmt/format.h>

#include "cli/output.h"
#include "cli/process.h"

namespace weft::cli {

ProgressBar::ProgressBar() : on_terminal_(tells_to_terminal()) {}

bool ProgressBar::is_due() {
  if (!on_terminal_ || Clock::now() < next_draw_) return false;
  next_draw_ = Clock::now() + std::chrono::milliseconds(50);
  return true;
}

void ProgressBar::show_reading(Index done, Index total) {
  if (is_due()) draw(fmt::format("reading {}/{}", done, total));
}

void ProgressBar::show(Index epoch, Index epochs, double done) {
  if (!is_due()) return;

  constexpr int cells = 30;
  const double whole = (static_cast<double>(epoch - 1) + done) / static_cast<double>(epochs);
  if (first_share_ < 0) {
    first_share_ = whole;
    start_ = Clock::now();
  }
  if (whole <= first_share_) return;
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const double seconds_left = seconds * (1 - whole) / (whole - first_share_);
  draw(fmt::format("epoch {}/{} [{:<{}}] {:3.0f}%  {:.0f} s left", epoch, epochs,
                   std::string(static_cast<std::size_t>(done * cells), '#'), cells, 100 * done, seconds_left));
}

void ProgressBar::draw(const std::string& line) {
  tell(fmt::format("\r{:<{}}", line, drawn_width_));
  drawn_width_ = line.size();
}

void ProgressBar::erase() {
  if (drawn_width_ > 0) tell(fmt::format("\r{:{}}\r", "", drawn_width_));
  drawn_width_ = 0;
}

}  // namespace weft::cli
