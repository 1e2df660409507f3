#include "studio/guard.h"

#include <algorithm>

#include "studio/api.h"

namespace weft::studio {
namespace {

bool is_loopback(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && !host.ends_with(']')) {
    const std::string_view port = host.substr(colon + 1);
    if (port.empty() || port.size() > 5 || port.find_first_not_of("0123456789") != std::string_view::npos) return false;
    host = host.substr(0, colon);
  }
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace

void require_own_site(std::string_view host, const std::optional<std::string>& origin) {
  if (!is_loopback(host)) {
    throw Refusal(Refusal::Kind::forbidden,
                  "the studio answers only as 127.0.0.1 or localhost: from afar, use an SSH tunnel");
  }
  if (origin && *origin != fmt::format("http://{}", host)) {
    throw Refusal(Refusal::Kind::forbidden, "the studio answers only its own page");
  }
}

void require_token(std::string_view given, std::string_view token) {
  std::size_t difference = given.size() ^ token.size();
  for (std::size_t place = 0; place < std::min(given.size(), token.size()); ++place) {
    difference |= static_cast<unsigned char>(given[place] ^ token[place]);
  }
  if (difference != 0) {
    throw Refusal(Refusal::Kind::token,
                  "this address lacks the present token: open the one that `weft studio` printed");
  }
}

}  // namespace weft::studio
