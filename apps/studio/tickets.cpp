#include "studio/tickets.h"

#include <algorithm>

#include "model/interruption.h"
#include "studio/routes.h"
#include "studio/studio.h"

namespace weft::studio {

Json Tickets::run(const Fields& request, const std::function<Json()>& work) {
  constexpr std::size_t most_at_once = 12;
  const std::string ticket = request.text("ticket", "");
  std::unique_lock lock(mutex_);
  if (running_.size() == most_at_once) fail("{} runs are under way already: cancel one, or wait", most_at_once);
  const auto entry = running_.emplace(ticket, is_closed_ || std::ranges::count(cancelled_, ticket) > 0);
  lock.unlock();

  Json answer;
  std::exception_ptr error;
  try {
    const Interruption interruption(entry->second);
    answer = work();
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  const bool was_cancelled = entry->second;
  running_.erase(entry);
  if (was_cancelled) throw Refusal(Refusal::Kind::cancelled, "the run was cancelled");
  if (error) std::rethrow_exception(error);
  return answer;
}

void Tickets::cancel(const std::string& ticket) {
  constexpr std::size_t remembered = 64;
  if (ticket.empty() || ticket.size() > 100) fail("a ticket has from 1 to 100 characters");
  const std::scoped_lock lock(mutex_);
  for (auto& [name, flag] : running_) flag = flag || name == ticket;
  cancelled_.push_back(ticket);
  if (cancelled_.size() > remembered) cancelled_.pop_front();
}

void Tickets::cancel_all() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (auto& [name, flag] : running_) flag = true;
}

Json cancel_work(Studio& studio, const Fields& request) {
  studio.tickets.cancel(request.text("ticket"));
  return Json::object();
}

}  // namespace weft::studio
