#include "weft/io/npy.h"

#include <locale>

#include "io/file_test.h"
#include "weft/io/array_file.h"

namespace weft {
namespace {

using Npy = FileTest;

std::string npy_with_header(const std::string& header, const std::string& data, char version = 1) {
  const std::string length = static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0');
  return "\x93NUMPY" + std::string{version, 0} + length + header + hex(data);
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data, char version = 1) {
  return npy_with_header("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n", data, version);
}

struct Pair {
  std::string code;
  DType type;
  std::string bytes;
  std::vector<double> values;
};

const std::vector<Pair> little_endian_pairs{
    {"'|b1'", DType::boolean, "01 00", {1, 0}},
    {"'|u1'", DType::uint8, "01 ff", {1, 255}},
    {"'|i1'", DType::int8, "01 ff", {1, -1}},
    {"'<u2'", DType::uint16, "0201 ffff", {258, 65535}},
    {"'<i2'", DType::int16, "0201 feff", {258, -2}},
    {"'<u4'", DType::uint32, "02010000 ffffffff", {258, 4294967295}},
    {"'<i4'", DType::int32, "02010000 feffffff", {258, -2}},
    {"'<u8'", DType::uint64, "0201000000000000 0000000000000080", {258, 0x1p63}},
    {"'<i8'", DType::int64, "0201000000000000 feffffffffffffff", {258, -2}},
    {"'<f2'", DType::float16, "003e 00c0", {1.5, -2}},
    {"'<f4'", DType::float32, "0000c03f 000000c0", {1.5, -2}},
    {"'<f8'", DType::float64, "000000000000f83f 00000000000000c0", {1.5, -2}},
};

TEST_F(Npy, ReadsEveryTypeInEveryVersion) {
  for (const auto& [code, type, bytes, values] : little_endian_pairs) {
    for (const char version : {1, 2, 3}) {
      expect_array(read_npy(file_with(npy(code, "(2,)", bytes, version))), type, {2}, values);
    }
  }
}

TEST_F(Npy, WritesEveryTypeAsNumPyDoes) {
  for (const auto& [code, type, bytes, values] : little_endian_pairs) {
    write_npy(folder / "out.npy", Tensor::from_values(values, {2}).to(type));
    std::string header = "{'descr': " + code + ", 'fortran_order': False, 'shape': (2,), }";
    header.resize(117, ' ');
    EXPECT_EQ(bytes_of(folder / "out.npy"), npy_with_header(header + '\n', bytes)) << code;
  }
}

TEST_F(Npy, ReadsBigEndianElements) {
  expect_array(read_npy(file_with(npy("'>i2'", "(2,)", "0102 fffe"))), DType::int16, {2}, {258, -2});
  expect_array(read_npy(file_with(npy("'>f8'", "(1,)", "3ff8000000000000"))), DType::float64, {1}, {1.5});
}

TEST_F(Npy, ReadsFortranOrder) {
  const auto file = npy_with_header("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 2)}",
                                    "00 01 02 03 04 05 06 07 08 09 0a 0b");
  expect_array(read_npy(file_with(file)), DType::uint8, {2, 3, 2}, {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11});
}

TEST_F(Npy, ReadsHeadersFromOtherWriters) {
  const auto file = npy_with_header(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "07 08");
  expect_array(read_npy(file_with(file)), DType::uint8, {1, 2}, {7, 8});
}

TEST_F(Npy, TakesAnyNonzeroByteAsTrue) {
  EXPECT_EQ(read_npy(file_with(npy("'|b1'", "(1,)", "ff"))).bytes()[0], std::byte{1});
}

TEST_F(Npy, CarriesScalarsAndEmptyArrays) {
  expect_array(read_npy(file_with(npy("'<f4'", "()", "0000c03f"))), DType::float32, {}, {1.5});
  expect_array(read_npy(file_with(npy("'<f4'", "(0, 3)", ""))), DType::float32, {0, 3}, {});
  write_npy(folder / "out.npy", Tensor::from_scalar(1.5));
  EXPECT_THAT(bytes_of(folder / "out.npy"), testing::HasSubstr("'shape': (), }"));
  write_npy(folder / "out.npy", Tensor::zeros({0, 3}));
  expect_array(read_npy(folder / "out.npy"), DType::float32, {0, 3}, {});
}

TEST_F(Npy, WritesAViewInRowMajorOrder) {
  write_npy(folder / "out.npy", Tensor::from_values<std::uint8_t>({1, 2, 3, 4, 5, 6}, {2, 3}).transpose());
  EXPECT_THAT(bytes_of(folder / "out.npy"), testing::EndsWith("\n\1\4\2\5\3\6"));
  EXPECT_EQ(read_array_header(folder / "out.npy").shape, (Shape{3, 2}));
}

TEST_F(Npy, IgnoresTheLocale) {
  struct Grouped : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale earlier = std::locale::global(std::locale(std::locale::classic(), new Grouped));
  write_npy(folder / "out.npy", Tensor::zeros({1234}));
  const Shape shape = read_npy(folder / "out.npy").shape();
  std::locale::global(earlier);
  EXPECT_THAT(bytes_of(folder / "out.npy"), testing::HasSubstr("(1234,)"));
  EXPECT_EQ(shape, Shape{1234});
}

TEST_F(Npy, NamesTypesThatNoTensorHolds) {
  expect_refused(read_npy, npy("'|O'", "(1,)", "00"), "Python objects");
  expect_refused(read_npy, npy("'<U3'", "(1,)", "00"), "strings ('<U3')");
  expect_refused(read_npy, npy("'<c8'", "(1,)", "00"), "complex numbers");
  expect_refused(read_npy, npy("'<M8[s]'", "(1,)", "00"), "dates");
  expect_refused(read_npy, npy("'<f16'", "(1,)", "00"), "'<f16'");
  expect_refused(read_npy, npy("[('a', '<f4')]", "(1,)", "00"), "structured");
}

TEST_F(Npy, RefusesDamagedHeaders) {
  expect_refused(read_npy, "x,y\n1,2\n", "not an .npy file");
  expect_refused(read_npy, npy("'|u1'", "(1,)", "00", 4), "format is 4.0");
  expect_refused(read_npy, npy("'|u1'", "(-1,)", "00"), "expected a size at character 52");
  expect_refused(read_npy, npy("'|u1'", "(1 1)", "00"), "expected )");
  expect_refused(read_npy, npy_with_header("{'descr': '|u1', 'shape': ()}", "00"), "lacks 'fortran_order'");
  expect_refused(read_npy, npy_with_header("{'shape': (), 'shape': ()}", "00"), "'shape' twice");
  expect_refused(read_npy, npy_with_header("{'descr", "00"), "expected '");
  expect_refused(read_npy, "\x93NUMPY" + hex("0200 ffffffff"), "past the limit");
}

TEST_F(Npy, RefusesSizesThatTheFileDoesNotHave) {
  expect_every_truncation_refused(read_npy, npy("'<f4'", "(2,)", "0000c03f 000000c0"));
  expect_refused(read_npy, npy("'|u1'", "(1,)", "00 00"), "too long");
  expect_refused(read_npy, npy("'<f8'", "(1000000, 1000000)", "00"), "8000000000000 bytes, but only 1 are left");
  expect_refused(read_npy, npy("'<f8'", "(4294967296, 4294967296)", ""), "4294967296");
  expect_refused(read_npy, npy("'<f8'", "(18446744073709551615,)", ""), "past the limit");
  expect_refused(read_npy, npy("'|u1'", "(1,1,1,1,1,1,1,1,1,1,1)", "00"), "10 axes");
}

using ArrayFile = FileTest;

TEST_F(ArrayFile, TellsTheFormatFromTheFirstBytes) {
  for (const std::string& bytes : {npy("'|u1'", "(2,)", "07 08"), hex("0000 08 01 00000002 07 08")}) {
    for (const std::string& stored : {bytes, gzipped(bytes)}) {
      expect_array(read_array(file_with(stored)), DType::uint8, {2}, {7, 8});
      EXPECT_EQ(read_array_header(file_with(stored)).shape, Shape{2});
    }
  }
  expect_refused(read_array, "x,y\n1,2\n", "neither an .npy file nor an IDX file");
}

TEST_F(ArrayFile, SaysWhyAPathCannotBeRead) {
  EXPECT_THAT(error_from([&] { read_array(folder / "absent"); }), testing::HasSubstr("absent: No such file"));
  EXPECT_THAT(error_from([&] { read_array(folder); }), testing::HasSubstr("Is a directory"));
  expect_refused(read_array, "", "empty");
}

TEST_F(Npy, MapsAnArrayThatIsLargerThanMemory) {
  // The file is a hole but for its two ends.
  constexpr Index rows = Index{1} << 36;
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + std::to_string(rows) + ", 1), }";
  header.resize(118, ' ');
  const auto path = file_with(std::string("\x93NUMPY\1\0\x76\0", 10) + header);
  std::filesystem::resize_file(path, 128 + (4 * rows) - 4);
  std::ofstream(path, std::ios::binary | std::ios::app) << std::string("\0\0\xc0\x3f", 4);
  const Tensor last = read_npy(path).slice(0, rows - 2, rows);
  EXPECT_THAT(last.to_vector(), testing::ElementsAre(0, 1.5));
  last.assign(Tensor::ones({}));
  EXPECT_EQ((read_npy(path)[{rows - 1, 0}]), 1.5);
}

}  // namespace
}  // namespace weft
