#include "studio/server.h"

#include <httplib.h>

#include <array>
#include <fstream>

#include "core/system.h"
#include "io/input_file.h"
#include "model/context.h"
#include "studio/assets.h"
#include "studio/folder.h"
#include "studio/guard.h"
#include "studio/request_threads.h"
#include "studio/routes.h"

namespace weft::studio {
namespace {

using httplib::Request;
using httplib::Response;
using enum Refusal::Kind;

constexpr const char* loopback = "127.0.0.1";
/// The same port in every launch lets an open tab find a server that was started again.
constexpr int usual_port = 8642;
/// An open connection holds a thread, and a browser opens six.
constexpr std::size_t thread_count = 32;
constexpr std::uint64_t max_upload_bytes = std::uint64_t{4} << 30;
constexpr std::string_view api_prefix = "/api/";
#ifdef _WIN32
constexpr int own_port_option = SO_EXCLUSIVEADDRUSE;
#else
constexpr int own_port_option = SO_REUSEADDR;
#endif

/// The library's own pool starts all its threads at once, and aborts if it cannot.
class ConnectionQueue : public httplib::TaskQueue {
 public:
  /// `void` before version 0.15 of the library, and `bool` since.
  using Acceptance = decltype(std::declval<TaskQueue>().enqueue({}));

  explicit ConnectionQueue(RequestThreads& threads) : threads_(threads) {}

  Acceptance enqueue(std::function<void()> job) override {
    threads_.add(std::move(job));
    return Acceptance(true);
  }
  void shutdown() override { threads_.finish(); }

 private:
  RequestThreads& threads_;
};

void answer_json(Response& response, const Json& json) { response.set_content(text_of(json), "application/json"); }

std::pair<int, const char*> status_and_kind(const std::exception& error) {
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  if (refusal == nullptr) return {400, "invalid"};
  switch (refusal->kind) {
    case token: return {401, "token"};
    case forbidden: return {403, "invalid"};
    case missing: return {404, "missing"};
    case stale: return {409, "stale"};
    case exists: return {409, "exists"};
    case cancelled: return {409, "cancelled"};
    case too_large: break;
  }
  return {413, "invalid"};
}

void answer_error(const Request& request, Response& response, const std::exception& error) {
  const auto [status, kind] = status_and_kind(error);
  const std::string message = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
  response.status = status;
  if (request.path.starts_with(api_prefix)) return answer_json(response, {{"kind", kind}, {"error", message}});
  response.set_content(message + '\n', "text/plain; charset=utf-8");
}

/// The library's own limit misses chunked bodies.
void receive(const Request& request, const httplib::ContentReader& reader, std::uint64_t limit, const TakePiece& take) {
  if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding")) return;
  const auto require_within_limit = [limit](std::uint64_t bytes) {
    if (bytes > limit)
      throw Refusal(too_large, fmt::format("the request is longer than the limit of {} MiB", limit >> 20));
  };
  require_within_limit(std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10));
  std::uint64_t received = 0;
  const bool is_whole = reader([&](const char* bytes, std::size_t count) {
    require_within_limit(received += count);
    take({bytes, count});
    return true;
  });
  if (!is_whole) fail("the request broke off");
}

void answer_page(const std::string& name, Response& response) {
  constexpr std::array<std::pair<std::string_view, const char*>, 3> types{
      {{".html", "text/html; charset=utf-8"}, {".js", "text/javascript"}, {".css", "text/css"}}};
  const auto type = std::ranges::find_if(types, [&](const auto& known) { return name.ends_with(known.first); });
  std::string text;
  if (type != types.end() && name == fs::path(name).filename()) {
    // For work on the page, which then needs no C++ build.
    const fs::path folder = environment_variable("WEFT_STUDIO_PAGE");
    const auto read_all = [](InputFile& file) { return file.read_text(file.size(), "its text"); };
    text = folder.empty() ? std::string(embedded_file(name)) : read_file(folder / name, read_all);
  }
  if (text.empty()) throw Refusal(missing, "there is no such page");
  response.set_content(text, type->second);
}

void answer_download(const fs::path& path, Response& response) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!fs::is_regular_file(path) || !*file) throw Refusal(missing, fmt::format("there is no file {}", path.string()));
  std::string name;
  for (const char letter : path.filename().string()) name += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  // As an attachment, a file of HTML never runs as the studio's own page.
  response.set_header("Content-Disposition", "attachment; filename*=UTF-8''" + name);
  if (fs::file_size(path) == 0) return;
  response.set_content_provider(fs::file_size(path), "application/octet-stream",
                                [file](std::size_t /*offset*/, std::size_t left, httplib::DataSink& sink) {
                                  std::vector<char> piece(std::min<std::size_t>(left, 1 << 20));
                                  return file->read(piece.data(), std::ssize(piece)) &&
                                         sink.write(piece.data(), piece.size());
                                });
}

}  // namespace

class Server::Listener {
 public:
  Listener(Studio& studio, std::optional<int> port) : studio_(studio) {
    http_.new_task_queue = [this] { return new ConnectionQueue(request_threads_); };
    // Without this a request takes 43 ms.
    http_.set_tcp_nodelay(true);
    http_.set_keep_alive_max_count(1000).set_keep_alive_timeout(1).set_read_timeout(30).set_write_timeout(30);
    // The library's own options would let a second server silently take some of the requests.
    http_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, own_port_option, reinterpret_cast<const char*>(&yes), sizeof yes);
    });
    http_.set_default_headers({{"Content-Security-Policy", content_security_policy},
                               {"X-Content-Type-Options", "nosniff"},
                               {"Cross-Origin-Resource-Policy", "same-origin"},
                               {"Cross-Origin-Opener-Policy", "same-origin"},
                               {"Referrer-Policy", "no-referrer"},
                               {"Cache-Control", "no-store"}});
    http_.set_pre_routing_handler(std::bind_front(&Listener::admit, this));
    http_.Post("/api/[a-z/]{1,40}",
               [this](const Request& request, Response& response, const httplib::ContentReader& reader) {
                 answer_post(request, response, reader);
               });
    bind(port);
    thread_ = std::thread([this] { http_.listen_after_bind(); });
    // Stopping does nothing until then.
    while (!http_.is_running()) std::this_thread::yield();
  }

  ~Listener() {
    http_.stop();
    thread_.join();
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  std::string address() const { return fmt::format("http://{}:{}/?token={}", loopback, port_, token_); }

 private:
  void bind(std::optional<int> port) {
    port_ = port.value_or(usual_port);
    if (port_ != 0 && http_.bind_to_port(loopback, port_)) return;
    if (port.value_or(0) != 0)
      fail("port {} is taken or not allowed: choose another, or --port 0 for a free one", port_);
    port_ = http_.bind_to_any_port(loopback);
    if (port_ < 0) fail("cannot listen on {}", loopback);
  }

  /// Runs before any of a body is read, and leaves only the requests that have one to the library's routing.
  httplib::Server::HandlerResponse admit(const Request& request, Response& response) const {
    // The library compresses by Brotli's slowest setting, and does not check ranges. Its request is not itself const.
    const_cast<Request&>(request).headers.erase("Accept-Encoding");
    const_cast<Request&>(request).ranges.clear();
    try {
      require_allowed(request);
      if (request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
      answer_get(request, response);
    } catch (const std::exception& error) {
      answer_error(request, response, error);
      // What is left of its body would be taken for the next request.
      response.set_header("Connection", "close");
    }
    return httplib::Server::HandlerResponse::Handled;
  }

  void require_allowed(const Request& request) const {
    const auto only = [&](const char* name) {
      return request.get_header_value_count(name) == 1 ? request.get_header_value(name) : std::string();
    };
    require_own_site(only("Host"), request.has_header("Origin") ? std::optional(only("Origin")) : std::nullopt);
    const bool is_api = request.path.starts_with(api_prefix);
    // Scripts and styles are the same for everyone, and the page names them without a token.
    if (is_api || !(request.path.ends_with(".js") || request.path.ends_with(".css"))) {
      require_token(request.get_param_value("token"), token_);
    }
    if (request.method == "GET") return;
    if (request.method != "POST" || !is_api) fail("the studio takes GET, and POST for its interface");
    if (request.has_header("Content-Encoding") || request.is_multipart_form_data())
      fail("the body must be sent as it is");
    if (route_of(request) != "files/upload") handler_for(route_of(request), /*is_post=*/true);
  }

  static std::string route_of(const Request& request) { return request.path.substr(api_prefix.size()); }

  void answer_get(const Request& request, Response& response) const {
    if (!request.path.starts_with(api_prefix)) {
      answer_page(request.path.size() > 1 ? request.path.substr(1) : "index.html", response);
    } else if (route_of(request) == "files/download") {
      answer_download(confined(request.get_param_value("path")), response);
    } else {
      answer_json(response, handler_for(route_of(request), /*is_post=*/false)(studio_, Fields(Json::object())));
    }
  }

  void answer_post(const Request& request, Response& response, const httplib::ContentReader& reader) const {
    bool is_read = false;
    try {
      if (route_of(request) == "files/upload") {
        const fs::path path =
            save_upload(request.get_param_value("folder"), request.get_param_value("name"),
                        [&](const TakePiece& take) { receive(request, reader, max_upload_bytes, take); });
        return answer_json(response, {{"path", path.generic_string()}});
      }
      std::string body;
      receive(request, reader, max_json_bytes, [&](std::string_view piece) { body += piece; });
      is_read = true;
      const Json fields = in_context("the request", [&] { return parse_json(body); });
      answer_json(response, handler_for(route_of(request), /*is_post=*/true)(studio_, Fields(fields)));
    } catch (const std::exception& error) {
      answer_error(request, response, error);
      if (!is_read) response.set_header("Connection", "close");
    }
  }

  Studio& studio_;
  const std::string token_ = random_hex(32);
  int port_ = 0;
  RequestThreads request_threads_{thread_count};
  httplib::Server http_;
  std::thread thread_;
};

Server::Server(Studio& studio, std::optional<int> port) : listener_(std::make_unique<Listener>(studio, port)) {}
Server::~Server() = default;
std::string Server::address() const { return listener_->address(); }

}  // namespace weft::studio
