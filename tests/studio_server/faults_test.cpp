#include <sys/resource.h>
#include <unistd.h>

#include "studio_server/training_test.h"

namespace weft {
namespace {

TEST_F(StudioTrainingTest, EndedRunsGiveTheirThreadsBack) {
  const auto stacks_after_runs = [&] {
    for (int run = 0; run < 6; ++run) wait_for(start({{"epochs", 1}}), "done");
    // Each has a guard page.
    std::ifstream maps("/proc/" + std::to_string(studio->process()) + "/maps");
    int stacks = 0;
    std::uint64_t first = 0, end = 0;
    for (std::string rest; maps >> std::hex >> first && maps.ignore() >> end && std::getline(maps, rest);) {
      stacks += static_cast<int>(rest.starts_with(" ---p") && end - first == static_cast<std::uint64_t>(getpagesize()));
    }
    return stacks;
  };
  const int settled = stacks_after_runs();
  EXPECT_GT(settled, 0);
  EXPECT_LT(stacks_after_runs(), settled + 5);
}

TEST_F(StudioTrainingTest, AFullDiskFailsSavesAndRunsAndLosesNothing) {
  const Json document = post("documents/create", {{"design", classifier()}});
  Json request{{"document", document["id"]}, {"revision", 1}, {"design", classifier()}, {"path", "net.weft"}};
  post("documents/save", request);
  const std::string list = "find inside -type d; find inside -type f | xargs cksum";
  const std::string before = succeed("(" + list + ") | sort").out;
  const auto limit_files = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(studio->process(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };

  limit_files(10);
  expect_refusal("documents/save", request, 400, "cannot write net.weft: File too large");
  graph_of(request["design"])["nodes"][0]["attributes"]["outputs"] = 9;
  expect_refusal("documents/autosave", request, 400, "File too large");
  expect_refusal("documents/create", request, 400, "File too large");
  expect_refusal("documents/create", {{"template", "pictures"}}, 400, "File too large");
  expect_refusal("export", {{"design", classifier()}, {"path", "net.onnx"}}, 400, "File too large");
  EXPECT_EQ(send("POST", address("files/upload") + "&name=a.csv", std::string(100, '1')).status, 400);
  EXPECT_EQ(succeed("(" + list + ") | sort").out, before);
  expect_refusal("training/start",
                 {{"design", classifier()}, {"settings", {{"data", {{"source", "x.npy"}, {"target", "y.npy"}}}}}}, 400,
                 "File too large");
  EXPECT_TRUE(is_empty(inside / "weft-runs"));

  limit_files(RLIM_INFINITY);
  EXPECT_EQ(post("documents/save", request)["revision"], 2);
}

TEST_F(StudioTrainingTest, ARunWhoseModelCannotBeWrittenDoesNotGoOn) {
  const Json run = start({{"epochs", 1}});
  const Json ended = wait_for(run, "done");
  std::filesystem::create_directory(inside / "weft-runs/run-1/model-2.safetensors");
  expect_refusal("training/continue", run, 400, "cannot write weft-runs/run-1/model-2.safetensors");
  EXPECT_EQ(post("training/get", run), ended);
}

TEST_F(StudioTest, AFolderHasOneServerAndTheNextClearsUpAfterAKilledOne) {
  succeed("mkdir -p inside/.weft-studio/scratch-1");
  expect_failure("cd inside && weft studio --port 0 --no-browser", 1, "another `weft studio` is serving");
  EXPECT_TRUE(exists(inside / ".weft-studio/scratch-1"));
  studio.emplace(inside);
  EXPECT_FALSE(exists(inside / ".weft-studio/scratch-1"));
}

}  // namespace
}  // namespace weft
