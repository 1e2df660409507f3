#include "weft/io/atomic_file.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <future>

#include "io/file_test.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Saving : public FileTest {
 protected:
  static void save(const fs::path& path, const std::string& text) {
    AtomicFile file(path);
    file.write(text);
    file.commit();
  }

  std::ptrdiff_t files_in_folder() const { return std::distance(fs::directory_iterator(folder), {}); }
};

/// Makes writes past a size fail, as they do on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &earlier_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit earlier_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_F(Saving, ReplacesTheFileOnlyOnCommit) {
  const fs::path path = file_with("earlier");
  AtomicFile file(path);
  file.write(std::string(100'000, 'x'));
  EXPECT_EQ(bytes_of(path), "earlier");
  file.commit();
  EXPECT_EQ(bytes_of(path), std::string(100'000, 'x'));
  EXPECT_EQ(files_in_folder(), 1);
  EXPECT_THROW(file.write("more"), Error);
}

TEST_F(Saving, LeavesNothingBehindWhenAbandoned) {
  const fs::path path = file_with("earlier");
  AtomicFile(path).write("half");
  EXPECT_EQ(bytes_of(path), "earlier");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(Saving, KeepsTheEarlierFileWhenTheDiskFills) {
  const fs::path path = file_with("earlier");
  // The small write fails only when it is flushed.
  for (const std::size_t size : {100, 1'000'000}) {
    const std::string message = error_from([&] {
      const FileSizeLimit limit(50);
      save(path, std::string(size, 'x'));
    });
    EXPECT_EQ(message, "cannot write " + path.string() + ": File too large");
    EXPECT_EQ(bytes_of(path), "earlier");
    EXPECT_EQ(files_in_folder(), 1);
  }
}

TEST_F(Saving, KeepsTheEarlierFileWhenKilled) {
  const fs::path path = file_with("earlier");
  const auto die_while_writing = [&] {
    AtomicFile file(path);
    file.write(std::string(100'000, 'x'));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(die_while_writing(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(bytes_of(path), "earlier");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(Saving, KeepsLinksAndPermissions) {
  const fs::path path = file_with("earlier");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path.filename(), folder / "link");
  save(folder / "link", "later");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(bytes_of(path), "later");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Saving, TakesTheLongestName) {
  save(folder / std::string(255, 'n'), "text");
  EXPECT_EQ(bytes_of(folder / std::string(255, 'n')), "text");
}

TEST_F(Saving, WritesThroughAPipe) {
  const fs::path pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  require_writable(pipe);
  auto received = std::async(std::launch::async, bytes_of, pipe);
  save(pipe, "text");
  EXPECT_EQ(received.get(), "text");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Saving, FindsAnUnwritablePathEarly) {
  const fs::path path = file_with("earlier");
  const auto reason = [](const fs::path& target) { return error_from([&] { require_writable(target); }); };
  EXPECT_THAT(reason(folder / "absent" / "model"), HasSubstr("absent/model: its folder does not exist"));
  EXPECT_THAT(reason(folder), HasSubstr("names a folder"));
  EXPECT_THAT(reason(path / "model"), HasSubstr("Not a directory"));
  EXPECT_THAT(reason(folder / std::string(256, 'n')), HasSubstr("too long"));
  EXPECT_THAT(reason(""), HasSubstr("empty name"));

  EXPECT_EQ(reason(path), "no error");
  EXPECT_EQ(reason(folder / "new"), "no error");
  EXPECT_EQ(bytes_of(path), "earlier");
  EXPECT_EQ(files_in_folder(), 1);
}

}  // namespace
}  // namespace weft
