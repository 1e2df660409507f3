#include "weft/io/pth.h"

#include "io/file_test.h"
#include "io/zip_archive.h"

namespace weft {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

/// Files are spelt out here in the pickle opcodes that `torch.save` uses.
class Pth : public FileTest {
 protected:
  static std::string text(const std::string& word) { return 'X' + (static_cast<char>(word.size()) + "\0\0\0"s) + word; }
  static std::string numbers(const std::string& bytes) {
    std::string all;
    for (const char byte : bytes) all += "K"s + byte;
    return all;
  }

  /// On storage "0" of a GPU, which has `length` elements.
  static std::string tensor(char offset, const std::string& sizes, const std::string& strides,
                            const std::string& type = "Float", char length = 6) {
    return "ctorch._utils\n_rebuild_tensor_v2\n((" + text("storage") + "ctorch\n" + type + "Storage\n" + text("0") +
           text("cuda:0") + numbers({length}) + "tQ" + numbers({offset}) + '(' + numbers(sizes) + "t(" +
           numbers(strides) + "t\x89" + "ccollections\nOrderedDict\n)RtR";
  }

  std::filesystem::path archive(const std::string& pickle, const Tensor& storage = Tensor::arange(6, DType::float32)) {
    const std::vector<ZipMember> members{{"m/data.pkl", "\x80\2" + pickle + '.'}, {"m/data/0", "", storage}};
    write_zip(folder / "m.pth", members);
    return folder / "m.pth";
  }

  std::string refusal_of(const std::string& pickle) {
    return error_from([&] { read_pth(archive(pickle)); });
  }
};

TEST_F(Pth, ReadsViewsOfOneStorageOutOfACheckpoint) {
  const std::string weights = "}(" + text("module.a") + tensor(0, "\3\2", "\1\3") + text("module.b") +
                              "ctorch._utils\n_rebuild_parameter\n" + tensor(4, "\2\2", "\0\1"s) + "\x88}\x87Ru";
  const State state = read_pth(archive("}(" + text("loss") + tensor(0, "", "") + text("state_dict") + weights + 'u'));
  ASSERT_EQ(state.size(), 2);
  EXPECT_EQ(state[0].name + state[1].name, "ab");
  expect_array(state[0].tensor, DType::float32, {3, 2}, {0, 3, 1, 4, 2, 5});
  expect_array(state[1].tensor, DType::float32, {2, 2}, {4, 5, 4, 5});
}

TEST_F(Pth, WidensBfloat16) {
  const Tensor bits = Tensor::from_values<std::uint16_t>({0x3fc0, 0xc000}, {2});
  expect_array(read_pth(archive(tensor(0, "\2", "\1", "BFloat16", 2), bits)).at(0).tensor, DType::float32, {2},
               {1.5, -2});
}

TEST_F(Pth, ReadsTheFormatBeforeZip) {
  const std::string bytes = hex("8002 8a0a 6cfc9c46f9206aa85019 2e  8002 4de903 2e  8002 7d2e") + "\x80\2}" +
                            text("w") + tensor(1, "\2", "\1", "Byte", 3) + "s.\x80\2]" + text("0") + "a." +
                            hex("0300000000000000 070809");
  expect_array(read_pth(file_with(bytes)).at(0).tensor, DType::uint8, {2}, {8, 9});
  for (std::size_t length = 0; length < bytes.size(); ++length) expect_refused(read_pth, bytes.substr(0, length), "");
}

TEST_F(Pth, RunsNothingThatAFileNames) {
  const std::string witness = folder / "ran";
  EXPECT_THAT(refusal_of("cos\nsystem\n" + text("touch " + witness) + "\x85R"),
              HasSubstr("os.system, which is Python code"));
  EXPECT_THAT(refusal_of(text("builtins") + text("eval") + "\x93"), HasSubstr("builtins.eval"));
  EXPECT_THAT(refusal_of("ctorch.nn.modules.linear\nLinear\n)\x81"), HasSubstr("model.state_dict()"));
  EXPECT_FALSE(std::filesystem::exists(witness));
  write_zip(folder / "script.pt", std::vector<ZipMember>{{"m/constants.pkl", "."}});
  EXPECT_THAT(error_from([&] { read_pth(folder / "script.pt"); }), HasSubstr("TorchScript"));
}

TEST_F(Pth, RefusesWhatReachesPastItsBounds) {
  EXPECT_THAT(refusal_of(tensor(1, "\2\3", "\3\1")), HasSubstr("outside its storage of 6"));
  EXPECT_THAT(refusal_of(tensor(0, "\2", "\1", "Float", 100)), HasSubstr("truncated"));
  EXPECT_THAT(refusal_of("]q\0h\0a"s), HasSubstr("nested past the limit"));
  EXPECT_THAT(refusal_of(')' + std::string(500'000, '\x85')), HasSubstr("nested past the limit"));
  // Each of 30 levels holds the one below twice.
  std::string doubling = ")";
  for (int level = 0; level < 30; ++level) doubling += "q\0h\0\x86"s;
  EXPECT_THAT(refusal_of(doubling), HasSubstr("past the limit"));
  for (const char* damaged : {"R", "t", "h\5", "Ns", "ctorch._utils\n_rebuild_tensor_v2\n)R"})
    EXPECT_THAT(refusal_of(damaged), HasSubstr("damaged"));
}

TEST_F(Pth, WritesEveryTypeAlignedForMapping) {
  State state{{"empty", Tensor::zeros({0, 2})}, {"marked", Tensor::from_values<char>({'m', 'a', 'r', 'k'}, {4})}};
  for (int type = 0; type <= static_cast<int>(DType::float64); ++type) {
    state.push_back(
        {"é" + std::to_string(type), Tensor::arange(6).reshape({2, 3}).to(static_cast<DType>(type)).transpose()});
  }
  write_pth(folder / "all.pth", state);
  const State again = read_pth(folder / "all.pth");
  ASSERT_EQ(again.size(), state.size());
  for (std::size_t place = 0; const auto& [name, values] : state) {
    EXPECT_EQ(again[place].name, name);
    expect_array(again[place++].tensor, values.dtype(), values.shape(), values.to_vector<double>());
  }
  EXPECT_EQ(bytes_of(folder / "all.pth").rfind("mark") % 64, 0);
}

}  // namespace
}  // namespace weft
