#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "studio/api.h"

namespace weft::studio {

/// Lets one request end another's work, by a word that the page gave to both.
class Tickets {
 public:
  /// Does `work` so that the request's `ticket` can end it. Throws if too much is running to leave the server a thread.
  Json run(const Fields& request, const std::function<Json()>& work);
  /// It may come before the work does.
  void cancel(const std::string& ticket);
  /// And whatever comes later.
  void cancel_all();

 private:
  std::mutex mutex_;
  std::multimap<std::string, std::atomic<bool>> running_;
  std::deque<std::string> cancelled_;
  bool is_closed_ = false;
};

}  // namespace weft::studio
