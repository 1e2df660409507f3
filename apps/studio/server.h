#pragma once

#include <memory>
#include <optional>
#include <string>

namespace weft::studio {

struct Studio;

/// Answers the page's requests on the loopback interface, on threads of its own, for as long as it lives.
class Server {
 public:
  /// Port 0 is any free one. With none, it is the usual one if that is free.
  Server(Studio& studio, std::optional<int> port);
  /// Waits for the requests that are being answered.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// With the token.
  std::string address() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace weft::studio
