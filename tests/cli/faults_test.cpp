#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "cli/command_test.h"
#include "io/long_work.h"
#include "weft/device.h"
#include "weft/exchange/export.h"
#include "weft/model/model.h"

// What the machine may do to a command: each gives a clear error, and leaves the folder as it was.
namespace weft {
namespace {

class Faults : public CommandTest {
 protected:
  Faults() { succeed("mkdir out && " + train_small + "--device cpu && weft export m.safetensors --out m.weft"); }
  ~Faults() override { run("chmod -R u+w out"); }

  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "out")) {
      files[entry.path()] = entry.is_directory() ? "" : bytes_of(entry.path());
    }
    return files;
  }

  /// The arguments of a command for each writer, on a model and its design of this name.
  std::vector<std::string> writers(const std::string& name) const {
    const std::string model = name + ".safetensors";
    std::vector<std::string> all{"train " + model + " --data x.npy --target y.npy --epochs 1 --out out/m.safetensors"};
    for (const char* out : {"p.csv", "p.npy"}) all.push_back("predict " + model + " --data x.npy --out out/" + out);
    for (const char* out : {"r.npz", "r.tsv", "r.bin", "r.png"}) {
      all.push_back("run " + name + ".weft --input x.npy --out out/" + out);
    }
    for (const std::string& out : exports) all.push_back("export " + model + " --out out/" + out);
    return all;
  }

  /// Writes each kind of file, and then makes another model.
  void fill_folder() const {
    for (const std::string& arguments : writers("m")) succeed("weft " + arguments);
    succeed("weft train m.safetensors --data x.npy --target y.npy --epochs 1 --out other.safetensors");
    succeed("weft export other.safetensors --out other.weft");
  }

  void expect_every_writer_to_fail(const std::string& prefix, const std::string& cause) const {
    const auto before = contents();
    for (const std::string& arguments : writers("other")) {
      // Through a pipe, which no limit on files touches.
      const Outcome outcome = run("(" + prefix + " '" WEFT_PROGRAM "' " + arguments + " 2>&1; echo status $?) | cat");
      EXPECT_THAT(outcome.out, testing::EndsWith(cause + "\nstatus 1\n")) << arguments;
      EXPECT_THAT(outcome.out, testing::HasSubstr(" out/")) << arguments;
      EXPECT_TRUE(contents() == before) << arguments;
    }
  }

  const std::vector<std::string> exports{"e.onnx", "e.h", "e.pth", "e.weft", "project/"};
  /// Takes away the power by which root writes anywhere.
  const std::string as_ordinary_user = geteuid() == 0 ? "setpriv --bounding-set -dac_override" : "";
};

TEST_F(Faults, AFullDiskOrAReadOnlyFolderLeavesEveryKindOfFileWhole) {
  fill_folder();
  // ThreadSanitizer would write a temporary file before `main`.
  expect_every_writer_to_fail("ulimit -f 0; export TMPDIR=absent;", "File too large");
  succeed("chmod -R a-w out");
  expect_every_writer_to_fail(as_ordinary_user, "Permission denied");
}

TEST_F(Faults, AKillInTheMiddleOfASaveLeavesEveryKindOfFileWhole) {
  fill_folder();
  const auto before = contents();
  const auto die_while_writing = [&](const std::string& name) {
    const DeviceScope one_thread(Device::cpu(Threads::count(1)));
    const Model model = load_model(folder / "other.safetensors");
    const rlimit limit{200, 200};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    if (name == "m.safetensors") return save_model(folder / "out" / name, model);
    export_to(folder / "out" / name, model);
  };
  for (const char* name : {"m.safetensors", "e.onnx", "e.h", "e.pth", "e.weft"}) {
    EXPECT_EXIT(die_while_writing(name), testing::KilledBySignal(SIGKILL), "");
    EXPECT_TRUE(contents() == before) << name;
  }
  EXPECT_EXIT(die_while_writing("project/"), testing::KilledBySignal(SIGKILL), "");
  for (const auto& [name, bytes] : before) EXPECT_TRUE(contents().at(name) == bytes) << name;
  succeed("weft export m.safetensors --out out/project/");
  EXPECT_TRUE(contents() == before) << "the next export clears the killed one's folder away";
}

TEST_F(Faults, FilesThatAKilledExportHadPutInPlaceAreNotTakenForTheUsers) {
  succeed("weft export m.safetensors --out out/ && cp -r out first");
  succeed(train_small + "--seed 1 --device cpu && weft export m.safetensors --out second/");
  // All that was left to do was to replace the record.
  succeed("mkdir -p out/.weft-export-1/new && mv second/.weft-export out/.weft-export-1/new && cp -r second/* out");
  succeed(
      "weft export m.weft --out out/ && test ! -e out/.weft-export-1 && cmp out/weights.safetensors "
      "first/weights.safetensors");
}

TEST_F(Faults, AFullStandardOutputIsAFailure) {
  for (const char* arguments : {"--version", "--help", "train --help", "ops", "inspect m.safetensors",
                                "inspect m.weft --design", "run m.weft --input x.npy", "bench m.weft --runs 1",
                                "predict m.safetensors --data x.npy", "test m.safetensors --data x.npy --target y.npy",
                                "export m.weft --out e.onnx --json", "studio --port 0 --no-browser"}) {
    expect_failure("weft " + std::string(arguments) + " >/dev/full", 1, "cannot write to standard output: No space");
  }
}

TEST_F(Faults, AFileThatCannotBeWrittenIsFoundBeforeTheFirstStep) {
  // With --json, a finished epoch would show on standard output.
  const std::string command = train_small + "--device cpu --json ";
  expect_failure(command + "--save-optimizer absent/o.safetensors", 1, "its folder does not exist");
  expect_failure(command + "--save-optimizer ./m.checkpoint.safetensors", 1, "needs a file of its own");
  expect_failure(command + "--save-optimizer x.npy", 1, "would destroy the input");
  succeed("mkdir m.checkpoint.safetensors");
  expect_failure(command, 1, "cannot write m.checkpoint.safetensors: it names a folder");
  EXPECT_THAT(error_from([&] { require_room(folder / "m", std::uintmax_t{1} << 60); }), testing::HasSubstr("MB free"));
}

// A sanitizer reserves terabytes of addresses, and has a heap of its own.
#ifndef WEFT_SANITIZED
TEST_F(Faults, AHostOutOfMemorySaysSoAndKeepsTheEarlierModel) {
  const std::string earlier = bytes_of(folder / "m.safetensors");
  expect_failure("ulimit -v 400000; " + train + "--device cpu --threads 1 --layers 'dense:20000 dense:20000 dense:3'",
                 1, "out of memory");
  EXPECT_TRUE(bytes_of(folder / "m.safetensors") == earlier);
}

TEST_F(Faults, ATableLosesNoRowsWhereNoThreadCanStart) {
  // A thread's stack is as large as the limit on stacks.
  const Outcome outcome = succeed("cp '" WEFT_SOURCE
                                  "'/tests/cli/formats/* . && ulimit -s 1000000 && ulimit -v 500000 && "
                                  "weft test table-1.safetensors --data homes.csv --device cpu --threads 1 --json");
  EXPECT_EQ(outcome.records().at(0).at("rows"), 30);
}

TEST_F(Faults, PredictionsOfEverChangingSizesDoNotGrowTheHeap) {
  const DeviceScope one_thread(Device::cpu(Threads::count(1)));
  const Model model = load_model(folder / "m.safetensors");
  const Tensor rows = Tensor::random_normal(0, 1, {2000, 3});
  const auto heap_after = [&](Index first, Index end) {
    for (Index count = first; count < end; ++count) model.predict(rows.slice(0, 0, 1 + (count * 997 % 2000)));
    return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd);
  };
  const double settled = heap_after(0, 500);
  // A million and a half rows, in sizes that it has not seen.
  EXPECT_LT(heap_after(500, 2000), settled + 500e3);
}
#endif

}  // namespace
}  // namespace weft
