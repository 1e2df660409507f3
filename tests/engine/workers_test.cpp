#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "backend/cpu/workers.h"

#include "core/system.h"
#include "tensor/primitives.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

std::optional<double> quota_with(const std::map<std::string, std::string>& files) {
  const fs::path root = fs::temp_directory_path() / ("weft-quota-" + std::to_string(getpid()));
  for (const auto& [path, text] : files) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  const std::optional<double> quota = core_quota(root);
  fs::remove_all(root);
  return quota;
}

/// Enough to wake every worker.
double large_sum() { return primitive::reduce(Reduction::sum, Tensor::ones({1 << 20}), 1).item(); }

TEST(Workers, TheTightestQuotaOfAnyAncestorCounts) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/job\n"},
                        {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"},
                        {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                        {"sys/fs/cgroup/cpu.max", "800000 100000\n"}}),
            2.5);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            0.5);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "1:cpu:/\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                        {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

TEST(Workers, FollowAffinity) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(Threads().workers(), 1);
  }).join();
}

TEST(Workers, AreSetAsACountOrAShare) {
  EXPECT_EQ(Threads::parse("7").workers(), 7);
  EXPECT_EQ(Threads::parse("100%").workers(), usable_cores());
  EXPECT_EQ(Threads::parse("50%").workers(), std::max(usable_cores() / 2, 1));
  EXPECT_EQ(Threads::parse("0.01%").workers(), 1);
  for (const char* text : {"0", "-2", "0%", "101%", "nan%", "two", "2.5", "", "100000"})
    EXPECT_THROW(Threads::parse(text), Error) << text;
}

/// The state letter of each of the process's threads but the caller.
std::string states_of_other_threads() {
  std::string states;
  for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    if (task.path().filename() != std::to_string(gettid()) && !status.empty()) states += status[status.rfind(')') + 2];
  }
  return states;
}

template <class Condition>
bool soon(Condition holds) {
  for (int look = 0; look < 1000 && !holds(); ++look) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

TEST(Workers, SleepWhenIdleAndLeaveWithTheirDevice) {
  const std::size_t before = states_of_other_threads().size();
  {
    const DeviceScope scope(Device::cpu(Threads::count(4)));
    EXPECT_EQ(large_sum(), 1 << 20);
    EXPECT_GE(states_of_other_threads().size(), 3);
    EXPECT_TRUE(soon([] { return states_of_other_threads().find('R') == std::string::npos; }));
    EXPECT_EQ(large_sum(), 1 << 20);
  }
  // One more may be a sanitizer's, which starts with the first thread.
  EXPECT_TRUE(soon([&] { return states_of_other_threads().size() <= before + 1; }));
}

TEST(Workers, MeetAtEveryBarrierWhileTheTeamChanges) {
  struct Counting final : cpu::Workers::Job {
    cpu::Workers workers{5};
    int team = 0;
    std::array<int, 5> counts{};
    std::atomic<int> mistakes = 0;

    void work(int worker) noexcept override {
      for (int phase = 0; phase < 3; ++phase) {
        counts[worker] = phase;
        workers.barrier(worker);
        mistakes += static_cast<int>(team - std::count(counts.begin(), counts.begin() + team, phase));
        workers.barrier(worker);
      }
      counts[worker] = -1;
    }
  } job;
  for (const int team : {2, 5, 3, 2, 4, 5, 2}) {
    job.team = team;
    job.workers.run(team, job);
    EXPECT_EQ(std::ranges::count(job.counts.begin(), job.counts.begin() + team, -1), team);
  }
  EXPECT_EQ(job.mistakes, 0);
}

TEST(Workers, LeaveJobsToOneThreadForAWhileIfTheyKeepWaitingLongerThanTheyWork) {
  using namespace std::chrono_literals;
  cpu::Crowding crowding;
  auto now = cpu::Crowding::Clock::time_point{} + 1h;
  const auto is_crowded_after = [&](int team, std::chrono::milliseconds waited) {
    crowding.note_job(team, 30ms, waited, now += 30ms);
    return crowding.favours_one_thread(now);
  };
  for (int job = 0; job < 3; ++job) EXPECT_FALSE(is_crowded_after(2, 15ms));
  // Sixteen that work a sixth of the time still beat one.
  for (int job = 0; job < 3; ++job) EXPECT_FALSE(is_crowded_after(16, 25ms));
  EXPECT_FALSE(is_crowded_after(2, 25ms));
  for (int job = 0; job < 50; ++job) EXPECT_TRUE(is_crowded_after(2, 25ms));
  now += 1s;
  EXPECT_FALSE(crowding.favours_one_thread(now));
  EXPECT_FALSE(is_crowded_after(2, 1ms));
}

TEST(Workers, SeveralThreadsMayShareADevice) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([] {
      for (int turn = 0; turn < 20; ++turn) EXPECT_EQ(large_sum(), 1 << 20);
    });
  }
}

}  // namespace
}  // namespace weft
