#pragma once

#include <httplib.h>
#include <sys/wait.h>

#include <csignal>

#include "cli/command_test.h"

namespace weft {

using Json = nlohmann::json;

/// The program's own server, on a free port of the loopback interface.
class StudioProcess {
 public:
  explicit StudioProcess(const std::filesystem::path& folder, const std::string& first_commands = "") {
    const std::string script = first_commands + "cd '" + folder.string() +
                               "' && echo $$ && exec '" WEFT_PROGRAM
                               "' studio --port 0 --no-browser --threads 1 2>/dev/null";
    output_ = popen(script.c_str(), "r");
    std::array<char, 33> word{};
    if (std::fscanf(output_, "%d http://127.0.0.1:%d/?token=%32s", &process_, &port, word.data()) != 3) {
      throw std::runtime_error("the studio printed no address");
    }
    token = word.data();
  }
  ~StudioProcess() { end(SIGKILL); }
  StudioProcess(const StudioProcess&) = delete;
  StudioProcess& operator=(const StudioProcess&) = delete;

  /// Gives what `wait` would.
  int end(int signal) {
    if (output_ == nullptr) return 0;
    kill(process_, signal);
    return pclose(std::exchange(output_, nullptr));
  }

  int process() const { return process_; }

  int port = 0;
  std::string token;

 private:
  std::FILE* output_ = nullptr;
  int process_ = 0;
};

/// The studio's folder is `inside`, so that the test's own folder can stand for the rest of the machine.
class StudioTest : public CommandTest {
 protected:
  StudioTest() {
    // A refused request's connection may close while its body is being sent.
    std::signal(SIGPIPE, SIG_IGN);
    std::filesystem::create_directory(inside);
    for (const char* name : {"x.npy", "y.npy"}) std::filesystem::copy(folder / name, inside);
    studio.emplace(inside);
  }

  httplib::Response send(const std::string& method, const std::string& target, const std::string& body = "",
                         const httplib::Headers& headers = {}) const {
    httplib::Request request;
    request.method = method;
    request.path = target;
    request.headers = headers;
    request.body = body;
    httplib::Client client("127.0.0.1", studio->port);
    client.set_read_timeout(120);
    client.set_url_encode(false);
    const httplib::Result result = client.send(request);
    return result ? *result : httplib::Response();
  }

  std::string address(const std::string& route) const { return "/api/" + route + "?token=" + studio->token; }

  Json get(const std::string& route) const { return Json::parse(send("GET", address(route)).body); }

  Json post(const std::string& route, const Json& body) const {
    const httplib::Response response = send("POST", address(route), body.dump());
    EXPECT_EQ(response.status, 200) << route << ": " << response.body;
    return Json::parse(response.body);
  }

  void expect_refusal(const std::string& route, const Json& body, int status, const std::string& cause) const {
    const httplib::Response response = send("POST", address(route), body.dump());
    EXPECT_EQ(response.status, status) << route << " " << body;
    EXPECT_THAT(Json::parse(response.body).value("error", ""), testing::HasSubstr(cause)) << route << " " << body;
  }

  /// A design of one graph, which is given as text.
  static Json design_with(const std::string& graph, const std::string& variables = "[]") {
    const Json set{{"variables", Json::parse(variables)}, {"graphs", Json::array({Json::parse(graph)})}};
    return {{"format", "weft-design"}, {"version", 2}, {"sets", Json::array({set})}};
  }

  static Json& graph_of(Json& design) { return design["sets"][0]["graphs"][0]; }

  /// For the rows of x.npy.
  static Json classifier() {
    return design_with(R"({"inputs": [{"name": "x", "shape": ["batch", 3]}], "outputs": [{"name": "y", "from": "last"}],
      "nodes": [{"id": "first", "operator": "Dense", "inputs": ["x"], "attributes": {"outputs": 8}},
                {"id": "bent", "operator": "Relu", "inputs": ["first"]},
                {"id": "last", "operator": "Dense", "inputs": ["bent"], "attributes": {"outputs": 3}}]})");
  }

  const std::filesystem::path inside = folder / "inside";
  std::optional<StudioProcess> studio;
};

}  // namespace weft
