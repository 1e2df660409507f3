#include <sys/stat.h>

#include "studio_server/studio_test.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

TEST_F(StudioTest, TakesOnlyThisLaunchsToken) {
  const std::string old_token = studio->token;
  studio.emplace(inside);
  for (const std::string path : {"/", "/index.html", "/api/ops", "/api/session", "/api/files/download"}) {
    for (const std::string& token : {std::string(), old_token, studio->token.substr(1), studio->token + '0'}) {
      EXPECT_EQ(send("GET", path + "?token=" + token).status, 401) << path << token;
    }
  }
  EXPECT_EQ(send("POST", "/api/documents/create", "{}").status, 401);
  EXPECT_EQ(get("session")["recent"].size(), 0);

  const httplib::Response page = send("GET", "/?token=" + studio->token);
  EXPECT_THAT(page.body, HasSubstr("studio.js"));
  EXPECT_THAT(page.get_header_value("Content-Security-Policy"), HasSubstr("default-src 'none'"));
  EXPECT_EQ(send("GET", "/studio.js").status, 200);
  EXPECT_EQ(get("ops")["operators"].size(), succeed("weft ops --json").records().size());
}

// The names below are only text in a header. Every request goes to the test's own server.
TEST_F(StudioTest, MatchesHostAndOriginExactlyButAllowsATunnel) {
  const auto status = [&](const httplib::Headers& headers) {
    return send("GET", address("session"), "", headers).status;
  };
  for (const std::string host : {"localhost:9000", "127.0.0.1:9000", "[::1]:9000", "localhost"}) {
    EXPECT_EQ(status({{"Host", host}, {"Origin", "http://" + host}}), 200) << host;
  }
  for (const char* host :
       {"site.test", "localhost.site.test", "127.0.0.1.site.test:80", "localhost:80@site.test", "localhost:"}) {
    EXPECT_EQ(status({{"Host", host}}), 403) << host;
  }
  for (const char* origin : {"null", "http://site.test", "http://localhost:9001", "https://localhost:9000",
                             "http://localhost:9000.site.test"}) {
    EXPECT_EQ(status({{"Host", "localhost:9000"}, {"Origin", origin}}), 403) << origin;
  }
  EXPECT_EQ(status({{"Host", "localhost"}, {"Host", "site.test"}}), 403);
  EXPECT_EQ(send("GET", "/studio.js", "", {{"Host", "site.test"}}).status, 403);
  EXPECT_EQ(send("POST", address("documents/create"), "{}", {{"Origin", "null"}}).status, 403);
}

TEST_F(StudioTest, SharesItsPortWithNoOtherAndEndsCleanly) {
  expect_failure("timeout 20 '" WEFT_PROGRAM "' studio --no-browser --port " + std::to_string(studio->port), 1,
                 "is taken");
  expect_failure("weft studio --port 65536", 2, "--port");
  expect_failure("weft studio --port 0 --no-browser ../x.weft", 1, "outside");
  EXPECT_EQ(studio->end(SIGTERM), 0);
}

TEST_F(StudioTest, ReachesOnlyPlainFilesInItsFolder) {
  fs::create_directory_symlink(folder, inside / "door");
  fs::create_symlink(folder / "x.npy", inside / "link.npy");
  fs::create_symlink(folder / "new.npy", inside / "loose.npy");
  fs::copy(inside / "x.npy", inside / ".hidden.npy");
  mkfifo((inside / "pipe.npy").c_str(), 0600);
  Json reader =
      design_with(R"({"inputs": [{"name": "x", "source": {"kind": "file", "path": "=where"}}], "outputs": ["x"]})",
                  R"([{"name": "where", "value": "x.npy"}])");
  const Json result = post("run", {{"design", reader}})["id"];

  for (const std::string& path :
       std::vector<std::string>{"../x.npy", folder / "x.npy", "door/x.npy", "absent/../door/x.npy", "link.npy",
                                "loose.npy", ".hidden.npy", "pipe.npy"}) {
    const std::string cause = "does not reach";
    const Json data{{"source", path}, {"target", "y.npy"}};
    EXPECT_EQ(send("GET", address("files/download") + "&path=" + path).status, 403) << path;
    expect_refusal("documents/open", {{"path", path}}, 403, cause);
    expect_refusal("run", {{"design", reader}, {"variables", {{"where", path}}}}, 403, cause);
    expect_refusal("run", {{"design", reader}, {"inputs", {{"x", {{"source", {{"kind", "file"}, {"Path", path}}}}}}}},
                   403, cause);
    expect_refusal("values/save",
                   {{"result", result}, {"graph", 0}, {"wire", "x"}, {"path", path}, {"overwrite", true}}, 403, cause);
    expect_refusal("export", {{"design", classifier()}, {"path", path}, {"overwrite", true}}, 403, cause);
    expect_refusal("data/describe", {{"data", data}}, 403, cause);
    expect_refusal("data/describe", {{"data", {{"source", "x.npy"}, {"target", path}}}}, 403, cause);
    expect_refusal("training/start", {{"design", classifier()}, {"settings", {{"data", data}}}}, 403, cause);
  }
  graph_of(reader)["outputs"] = Json::parse(R"([{"name": "y", "from": "x", "file": "door/new.npy"}])");
  expect_refusal("run/save", {{"result", post("run", {{"design", reader}})["id"]}}, 403, "outside");
  expect_refusal("files/list", {{"folder", "door"}}, 403, "outside");
  expect_refusal("documents/get", {{"document", "../../../inside/"}}, 404, "no document");
  EXPECT_EQ(send("POST", address("files/upload") + "&folder=door&name=new.npy", "x").status, 403);
  EXPECT_EQ(send("POST", address("files/upload") + "&name=../new.npy", "x").status, 400);
  EXPECT_FALSE(exists(folder / "new.npy"));
  EXPECT_EQ(post("files/list", Json::object())["entries"].size(), 2);

  succeed(train_small);
  Json borrower = classifier();
  borrower["weights"] = "door/m.safetensors";
  std::ofstream(inside / "borrower.weft") << borrower;
  expect_refusal("documents/open", {{"path", "borrower.weft"}}, 400, "a link leads out");
  fs::create_directory(inside / "pictures");
  fs::create_symlink(folder / "x.npy", inside / "pictures/one.png");
  expect_refusal("data/describe", {{"data", {{"source", "pictures"}}}}, 403, "outside");
}

TEST_F(StudioTest, AnUploadReplacesNothingAndComesBackAsAnAttachment) {
  const std::string before = bytes_of(inside / "x.npy");
  const std::string text = "<script>alert(1)</script>";
  EXPECT_EQ(Json::parse(send("POST", address("files/upload") + "&name=x.npy", text).body)["path"], "x-2.npy");
  EXPECT_EQ(bytes_of(inside / "x.npy"), before);
  const httplib::Response file =
      send("GET", address("files/download") + "&path=x-2.npy", "", {{"Range", "bytes=900-999"}});
  EXPECT_EQ(file.body, text);
  EXPECT_THAT(file.get_header_value("Content-Disposition"), HasSubstr("attachment"));
  EXPECT_THAT(file.get_header_value("Content-Type"), Not(HasSubstr("html")));
}

TEST_F(StudioTest, OutlivesBadRequests) {
  const Json document = post("documents/create", Json::object())["id"];
  const Json result = post("run", {{"design", classifier()}, {"fillAtRandom", true}})["id"];
  Json sound{{"design", classifier()},
             {"document", document},
             {"revision", 1},
             {"result", result},
             {"graph", 0},
             {"wire", "last"},
             {"start", {0, 0}},
             {"count", {1, 3}},
             {"step", {1, 1}},
             {"index", 0},
             {"set", 0},
             {"outputs", 2},
             {"row", {1, 2, 3}},
             {"variables", Json::object()},
             {"inputs", Json::object()},
             {"data", {{"source", "x.npy"}, {"target", "y.npy"}}},
             {"device", "cpu"},
             {"fillAtRandom", true}};
  const Json odd = Json::parse(R"([null, -1, 1e300, "\u0000", [], [-1, 9223372036854775807], {"x": {}}])");
  for (const char* route : {"check", "run", "values/window", "values/image", "documents/revision", "documents/head",
                            "model/predict", "model/test"}) {
    post(route, sound);
    for (const auto& [key, value] : sound.items()) {
      for (const Json& replacement : odd) {
        Json request = sound;
        request[key] = replacement;
        const int status = send("POST", address(route), request.dump()).status;
        ASSERT_THAT(status, testing::AnyOf(200, 400, 404)) << route << " " << key << " " << replacement;
      }
    }
    // The runs above have pushed it out.
    if (route == std::string("run")) sound["result"] = post("run", sound)["id"];
  }

  for (const std::string& body :
       {std::string(), std::string("[]"), std::string("{\"a\": \xff}"), std::string(100000, '[')}) {
    EXPECT_EQ(send("POST", address("check"), body).status, 400) << body.substr(0, 20);
  }
  EXPECT_EQ(send("POST", address("check"), "{}", {{"Content-Length", "99999999999"}}).status, 413);
  EXPECT_EQ(send("POST", address("check"), gzipped("{}"), {{"Content-Encoding", "gzip"}}).status, 400);
  EXPECT_EQ(send("PUT", address("check"), "{}").status, 400);
  EXPECT_EQ(send("POST", address(std::string(5000, 'a')), "{}").status, 404);
  const Json vast = design_with(R"({"inputs": [{"name": "x", "shape": [1000000, 1000000]}], "outputs": ["x"]})");
  expect_refusal("run", {{"design", vast}, {"fillAtRandom", true}}, 400, "memory");
  EXPECT_EQ(get("session")["recent"].size(), 1);
}

#ifndef WEFT_SANITIZED
using SmallStudio = StudioTest;

TEST_F(SmallStudio, RunsInTwoGigabytesOfAddresses) {
  // As many heaps as glibc would allow on 64 cores.
  studio.emplace(inside, "ulimit -v 2000000; export MALLOC_ARENA_MAX=512; ");
  for (int request = 0; request < 40; ++request) EXPECT_TRUE(get("session").contains("version"));
  EXPECT_EQ(get("devices")[0]["id"], "cpu");
  EXPECT_EQ(post("run", {{"design", classifier()}, {"fillAtRandom", true}})["outputs"][0]["shape"], Json({1, 3}));
}
#endif

}  // namespace
}  // namespace weft
