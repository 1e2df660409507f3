#include <cmath>
#include <limits>

#include "io/file_test.h"
#include "weft/io/csv.h"
#include "weft/io/npz.h"
#include "weft/io/raw.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<DType> all_types() {
  std::vector<DType> types;
  for (int type = 0; type <= static_cast<int>(DType::float64); ++type) types.push_back(static_cast<DType>(type));
  return types;
}

using Npz = FileTest;

// NumPy's `savez` and `savez_compressed` of {"a/b": int16 [[1, -2, 3]], "é": float32 2.5}, with zip64 headers.
const std::string stored = hex(
    "504b03042d000000000000002100e0361278ffffffffffffffff07001400612f622e6e707901001000860000000000000086000000000000"
    "00934e554d5059010076007b276465736372273a20273c6932272c2027666f727472616e5f6f72646572273a2046616c73652c2027736861"
    "7065273a2028312c2033292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020"
    "202020202020202020202020202020200a0100feff0300504b03042d000008000000002100648c22c3ffffffffffffffff06001400c3a92e"
    "6e70790100100084000000000000008400000000000000934e554d5059010076007b276465736372273a20273c6634272c2027666f727472"
    "616e5f6f72646572273a2046616c73652c20277368617065273a2028292c207d202020202020202020202020202020202020202020202020"
    "20202020202020202020202020202020202020202020202020202020202020202020202020200a00002040504b01022d032d000000000000"
    "002100e03612788600000086000000070000000000000000000000800100000000612f622e6e7079504b01022d032d000008000000002100"
    "648c22c384000000840000000600000000000000000000008001bf000000c3a92e6e7079504b05060000000002000200690000007b010000"
    "0000");
const std::string deflated = hex(
    "504b03042d000000080000002100e0361278ffffffffffffffff07001400612f622e6e70790100100086000000000000004c000000000000"
    "009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e9369a4aea3a09e965f54529498179f5f94920a12774bcc294e058a17672416a402"
    "f91a863a0ac69a3a0ab50a64032e46867fff991900504b03042d000008080000002100648c22c3ffffffffffffffff06001400c3a92e6e70"
    "7901001000840000000000000046000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e9366a2aea3a09e965f54529498"
    "179f5f94920a12774bcc294e058a17672416a402f91a9a3a0ab50a14012e0606050700504b01022d032d000000080000002100e03612784c"
    "00000086000000070000000000000000000000800100000000612f622e6e7079504b01022d032d000008080000002100648c22c346000000"
    "84000000060000000000000000000000800185000000c3a92e6e7079504b0506000000000200020069000000030100000000");

TEST_F(Npz, ReadsWhatNumpyWrites) {
  for (const std::string& bytes : {stored, deflated}) {
    const State arrays = read_npz(file_with(bytes));
    ASSERT_EQ(arrays.size(), 2);
    EXPECT_EQ(arrays[0].name, "a/b");
    expect_array(arrays[0].tensor, DType::int16, {1, 3}, {1, -2, 3});
    EXPECT_EQ(arrays[1].name, "é");
    expect_array(arrays[1].tensor, DType::float32, {}, {2.5});
  }
}

TEST_F(Npz, KeepsEveryTypeShapeAndKey) {
  State arrays;
  for (const DType type : all_types()) {
    const std::string key = "/onnx::" + std::string(name_of(type));
    arrays.push_back({key, Tensor::arange(6).reshape({2, 3}).to(type).transpose()});
    arrays.push_back({key + ".npy", Tensor::ones({}, type)});
    arrays.push_back({key + "/", Tensor::zeros({0, 3}, type)});
  }
  write_npz(folder / "a.npz", arrays);
  const State read = read_npz(folder / "a.npz");
  ASSERT_EQ(read.size(), arrays.size());
  for (std::size_t at = 0; at < read.size(); ++at) {
    const Tensor& saved = arrays[at].tensor;
    EXPECT_EQ(read[at].name, arrays[at].name);
    expect_array(read[at].tensor, saved.dtype(), saved.shape(), saved.to_vector<double>());
  }
  write_npz(folder / "none.npz", {});
  EXPECT_TRUE(read_npz(folder / "none.npz").empty());
}

TEST_F(Npz, RefusesDamage) {
  expect_every_truncation_refused(read_npz, deflated);
  std::string changed = stored;
  changed[changed.find(hex("0100feff0300"))] = 7;
  expect_refused(read_npz, changed, "array \"a/b\": it is damaged");
  const Tensor one = Tensor::ones({});
  EXPECT_THAT(error_from([&] { write_npz(folder / "a.npz", {{"x", one}, {"x", one}}); }), HasSubstr("\"x.npy\""));
  EXPECT_FALSE(exists(folder / "a.npz"));
}

using Raw = FileTest;

TEST_F(Raw, HoldsLittleEndianElementsAlone) {
  write_raw(folder / "a.bin", Tensor::from_values<std::int16_t>({1, 2, 3, -2}, {2, 2}).transpose());
  EXPECT_EQ(bytes_of(folder / "a.bin"), hex("0100 0300 0200 feff"));
  expect_array(read_raw(file_with(hex("00002040 000080bf")), DType::float32), DType::float32, {2}, {2.5, -1});
  EXPECT_THAT(error_from([&] { read_raw(file_with("12345"), DType::float32); }), HasSubstr("5 bytes"));
}

class Csv : public FileTest {
 protected:
  void expect_table(const std::string& text, const Shape& shape, const std::vector<double>& values,
                    CsvOptions options = {}) const {
    SCOPED_TRACE(text);
    options.type = DType::float64;
    EXPECT_NO_THROW(expect_array(read_csv(file_with(text), options), DType::float64, shape, values));
  }

  void expect_message(const std::string& text, const std::string& cause, const CsvOptions& options = {}) const {
    EXPECT_THAT(error_from([&] { read_csv(file_with(text), options); }), HasSubstr(cause)) << text;
  }

  static std::string utf16(const std::string& ascii, bool is_big_endian) {
    std::string bytes = is_big_endian ? "\xfe\xff" : "\xff\xfe";
    for (const char letter : ascii) bytes += is_big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
    return bytes;
  }
};

TEST_F(Csv, ReadsATableHoweverItWasSaved) {
  const std::string plain = "1.5,-2\n1234.25,4\n";
  for (const std::string& text : std::vector<std::string>{
           plain, "1.5,-2\r\n1234.25,4", "1.5,-2\r1234.25,4\r", "1,5;-2\n1234,25;4\n", "1.5\t-2\n1234.25\t4\n",
           "1,5\t-2\n1.234,25\t4\n", " 1.5   -2\n1.23425e+03  4.\n", "\"1.5\", \"-2\"\n\"1,234.25\", +4\n",
           "\"1,5\",\u22122\n\"1\u00a0234,25\",4\n", "\xef\xbb\xbf" + plain, utf16(plain, false), utf16(plain, true),
           "Prices; all of them, 2024\n\n\"open\nprice\",Sensor 2\n" + plain,
           "Year,2024\nsep=;\na;b\n1,5;-2\n1234,25;4", "\n,,\n,1.5,-2,\n\n,,\n,1234.25,4,\n\n"}) {
    expect_table(text, {2, 2}, {1.5, -2, 1234.25, 4});
  }
  expect_table("price\n1.500,\n2.250,\n", {2, 1}, {1.5, 2.25});
  expect_table("TRUE,false,1e-400", {1, 3}, {1, 0, 0});
}

TEST_F(Csv, KeepsIntegersExact) {
  const Tensor read =
      read_csv(file_with("9007199254740993,-9223372036854775808\n9007199254740993.0,1.5e3\n"), {.type = DType::int64});
  EXPECT_THAT(read.to_vector<Index>(),
              ElementsAre(9007199254740993, std::numeric_limits<Index>::min(), 9007199254740993, 1500));
  expect_message("1,2\n3,4.5\n", "line 2, column 2: \"4.5\" does not fit int32", {.type = DType::int32});
  expect_message("256", "does not fit uint8", {.type = DType::uint8});
  expect_message("-1", "does not fit uint64", {.type = DType::uint64});
  expect_message("2", "does not fit bool", {.type = DType::boolean});
  expect_message("1e999999999999", "does not fit int64", {.type = DType::int64});
  expect_message("1e39", "does not fit float32");
}

TEST_F(Csv, NamesTheLineAndColumnOfABadCell) {
  expect_message("\"a\nb\",c\r\n\r\n1.5,2\r\n3,x\r\n", "line 5, column 2: \"x\" is not a number");
  expect_message("1.5,2,3\n4,,6\n", "line 2, column 2: a number is missing");
  expect_message("1.5,2,3\n4,5\n", "line 2, column 3: a number is missing");
  expect_message("1.5,2\n4,5,6\n", "line 1, column 3: a number is missing");
  expect_message("1.5,2\n\"3,4\n5,6\n", "line 2, column 1: its quote is never closed");
  expect_message("a,b\n", "no row of numbers");
  expect_message(utf16("1,2", false).substr(2), "byte-order mark");
  expect_message(utf16("1,2", false) + "3", "truncated");
}

TEST_F(Csv, AFirstRowWithAMistakeIsNoHeader) {
  expect_message("a,b\n1.5,2x\n3,4\n", "line 2, column 2: \"2x\" is not a number");
  expect_message("NA\n1.5\n", "line 1, column 1");
  expect_message("price\nabout 1.5\n2\n", "line 2, column 1");
  expect_message("id,2020\n1.5,2\n", "give skip=1");
  expect_table("id,2020\n1.5,2\n", {1, 2}, {1.5, 2}, {.skip = 1});
}

TEST_F(Csv, AmbiguityIsSettledByTheCallerOrRefused) {
  expect_message("1,234;5\n", "line 1, column 1: \"1,234\" may be 1234 or 1.234");
  expect_message("1.234;5\n", "may be 1.234 or 1234");
  expect_table("1,234;5\n", {1, 2}, {1234, 5}, {.decimal = '.'});
  expect_table("1,234;0,5\n", {1, 2}, {1.234, 0.5});
  expect_message("1,5;2.5\n", "mixes decimal marks");

  const std::string pairs = "1,5\n2,25\n";
  expect_message(pairs, "one number or several");
  expect_table(pairs, {2, 1}, {1.5, 2.25}, {.decimal = ','});
  expect_table(pairs, {2, 2}, {1, 5, 2, 25}, {.separator = ','});
  expect_table("a,b\n" + pairs, {2, 2}, {1, 5, 2, 25});
  expect_table(pairs, {2, 1}, {1.5, 2.25}, {.accepts = [](const Shape& shape) { return shape[1] == 1; }});
  expect_table(pairs, {2, 2}, {1, 5, 2, 25}, {.accepts = [](const Shape& shape) { return shape[1] == 2; }});
}

TEST_F(Csv, WrittenNumbersReadBackExactly) {
  write_csv(folder / "a.csv", Tensor::from_values<float>({1, 0.1F, -INFINITY, NAN}, {2, 1, 2}));
  EXPECT_EQ(bytes_of(folder / "a.csv"), "1.0,0.1\n-inf,nan\n");
  const Tensor bits = Tensor::random_uniform(0, 256, {8000}).to(DType::uint8);
  for (const DType type : all_types()) {
    const Shape shape{static_cast<Index>(4000 / size_of(type)), 2};
    const Tensor values =
        type == DType::boolean ? bits.to(type).reshape(shape) : Tensor::from_bytes(bits.bytes(), shape, type);
    write_csv(folder / "a.csv", values);
    const Tensor read = read_csv(folder / "a.csv", {.type = type});
    ASSERT_EQ(read.shape(), shape);
    if (is_floating(type)) {
      EXPECT_THAT(read.to_vector<double>(),
                  testing::Pointwise(testing::NanSensitiveDoubleNear(0), values.to_vector<double>()));
    } else {
      EXPECT_TRUE(std::ranges::equal(read.bytes(), values.bytes())) << name_of(type);
    }
  }
}

}  // namespace
}  // namespace weft
