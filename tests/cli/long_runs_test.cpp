#include "cli/command_test.h"
#include "core/fail.h"
#include "core/hash.h"
#include "weft/io/safetensors.h"

// Runs that are broken off, or shared between processes.
namespace weft {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

class LongRuns : public CommandTest {
 protected:
  /// Signals `weft train` once it has printed its first epoch. The pipe is then full before the run can end.
  Outcome signal_run(const std::string& signal, const std::string& arguments) const {
    return run("rm -f pipe; mkfifo pipe; '" WEFT_PROGRAM "' " + arguments + " >pipe & { read -r line; kill -" + signal +
               " $!; cat >/dev/null; } <pipe; wait $!");
  }

  const std::string data = "train --data x.npy --target y.npy ";
  const std::string network = "--layers 'dense:16 batchnorm relu dropout:0.3 dense:8 batchnorm relu dense:3' ";
};

TEST_F(LongRuns, AKilledRunResumesToTheSameBits) {
  const std::string command = data + network + "--epochs 700 --threads 1 --json --resume --out ";
  EXPECT_THAT(succeed("weft " + command + "whole.safetensors").messages, HasSubstr("starts afresh"));
  for (const char* signal : {"INT", "TERM"}) {
    const Outcome outcome = signal_run(signal, command + "m.safetensors");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.messages, HasSubstr("--resume continues it"));
  }
  EXPECT_EQ(signal_run("KILL", command + "m.safetensors").status, 128 + 9);
  EXPECT_FALSE(exists(folder / "m.safetensors"));
  succeed("weft test m.checkpoint.safetensors --data x.npy --target y.npy");
  expect_failure("weft " + command + "m.safetensors --batch 8", 1, "--batch is 8, not 64");

  EXPECT_GT(succeed("weft " + command + "m.safetensors").records().at(0).at("epoch"), 1);
  EXPECT_TRUE(bytes_of(folder / "m.safetensors") == bytes_of(folder / "whole.safetensors"));
  EXPECT_FALSE(exists(folder / "m.checkpoint.safetensors"));
}

TEST_F(LongRuns, ASaveThatWasKilledLeavesNoFileAfterTheNextRun) {
  // As it would lie on a network drive, where every file needs a name.
  const auto leave_half_of = [&](const std::string& name) {
    Hash hash;
    hash.add(name);
    const std::filesystem::path path = folder / fmt::format(".weft-{:016x}-0.partial", hash.value());
    std::ofstream(path) << "half";
    return path;
  };
  const std::filesystem::path own = leave_half_of("m.checkpoint.safetensors");
  const std::filesystem::path of_another_writer = leave_half_of("other.safetensors");
  succeed(train_small);
  EXPECT_FALSE(exists(own));
  EXPECT_TRUE(exists(of_another_writer));
}

TEST_F(LongRuns, ARunThatTakesOverAnOptimizerGoesOnAsIfThereWereNoBreak) {
  const std::string command = "weft " + data + "--lr 0.01 --validation 0 --threads 1 --device cpu ";
  succeed(command + network + "--epochs 5 --out whole.safetensors");
  succeed(command + network + "--epochs 2 --out m.safetensors --save-optimizer o.safetensors");
  const std::string more = command + "m.safetensors --load-optimizer o.safetensors --out m.safetensors ";
  succeed(more + "--epochs 1 --save-optimizer o.safetensors && " + more + "--epochs 2");
  EXPECT_TRUE(bytes_of(folder / "m.safetensors") == bytes_of(folder / "whole.safetensors"));

  expect_failure(more + "--optimizer sgd", 1, "it is of another kind, or of another network");
  expect_failure("cp whole.safetensors o.safetensors && " + more, 1, "it holds none");
}

class TwoRanks : public LongRuns {
 protected:
  void SetUp() override {
    if (run("mpirun --version").out.find("Open MPI") == std::string::npos) GTEST_SKIP() << "needs Open MPI's mpirun";
  }

  // Shared memory alone, so that the test needs no network, and no waiting in a loop on a busy machine.
  // Open MPI leaks from modules that it has unloaded, which a list of leaks could not name.
  const std::string mpirun =
      "mpirun -x LSAN_OPTIONS=detect_leaks=0 --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca "
      "btl self,vader "
      "--mca mpi_yield_when_idle 1 --timeout 120 ";
  const std::string program = "'" WEFT_PROGRAM "' ";
};

// Of 180 training rows, batches of 31 leave 25, which two ranks cannot halve, and batches of 179 and 89 leave 1 and 2.
TEST_F(TwoRanks, MatchOneProcessAtTheSameTotalBatch) {
  for (const char* options : {"--batch 31 --clip 0.5 --class-weights 0=3", "--batch 179", "--batch 89"}) {
    SCOPED_TRACE(options);
    const std::string command =
        data + network + options + " --epochs 3 --optimizer momentum --dtype float64 --threads 1 --json --out ";
    const auto alone = succeed("weft " + command + "one.safetensors").records();
    const auto together = succeed(mpirun + "-n 2 " + program + command + "two.safetensors").records();
    ASSERT_EQ(together.size(), alone.size());
    EXPECT_NEAR(together.at(2).at("loss"), alone.at(2).at("loss"), 1e-10);
    const Safetensors actual = read_safetensors(folder / "two.safetensors");
    for (const auto& [name, expected] : read_safetensors(folder / "one.safetensors").tensors) {
      EXPECT_THAT(actual.tensors.at(name).to_vector<double>(),
                  Pointwise(DoubleNear(1e-10), expected.to_vector<double>()))
          << name;
    }
  }
}

TEST_F(TwoRanks, RefuseANetworkThatMixesTheRowsOfABatch) {
  const Outcome outcome =
      run(mpirun + "-n 2 " + program + data + "--layers 'softmax:axis=0 dense:3' --out m.safetensors");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.messages, HasSubstr("mixes the rows of a batch"));
}

TEST_F(TwoRanks, OneThatFailsEndsTheOtherAndSaysWhy) {
  const std::string rank = "-n 1 " + program + data + "--out m.safetensors ";
  const Outcome outcome = run(mpirun + rank + ": " + rank + "--seed 5");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.messages, HasSubstr("rank 1 of 2: its run is not that of rank 0: --seed is 5, not 0"));
  EXPECT_THAT(run("ls").out, Not(HasSubstr("safetensors")));
}

TEST_F(TwoRanks, OneThatIsLostEndsTheOtherAndTheRunResumes) {
  const std::string arguments = data + network + "--epochs 1000000 --threads 1 --json --out m.safetensors ";
  const std::string doomed = "sh -c 'echo $$ >pid; exec \"$0\" \"$@\"' ";
  const Outcome outcome =
      run("echo earlier >m.safetensors; mkfifo pipe; " + mpirun + "-n 1 " + program + arguments + ": -n 1 " + doomed +
          program + arguments + ">pipe & { read -r line; kill -KILL $(cat pid); cat >/dev/null; } <pipe; wait $!");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.messages, HasSubstr("rank 1"));
  EXPECT_EQ(bytes_of(folder / "m.safetensors"), "earlier\n");
  EXPECT_THAT(signal_run("TERM", arguments + "--resume").messages, HasSubstr("Resuming from"));
}

}  // namespace
}  // namespace weft
