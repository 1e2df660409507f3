#include "weft/io/safetensors.h"

#include "io/file_test.h"

namespace weft {
namespace {

using SafetensorsFile = FileTest;

std::string stored_as(const std::string& header, const std::string& data) {
  const std::string length{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return length + std::string(6, '\0') + header + hex(data);
}

std::string one_tensor(const std::string& type, const std::string& shape, const std::string& offsets,
                       const std::string& data) {
  return stored_as(R"({"w":{"dtype":)" + type + R"(,"shape":)" + shape + R"(,"data_offsets":)" + offsets + "}}", data);
}

const std::string example = stored_as(R"({"b": {"dtype": "F32", "shape": [1, 2], "data_offsets": [1, 9]},
  "__metadata__": {"classes": "cat\né"},
  "z": {"data_offsets": [0, 1], "dtype": "I8", "shape": []},
  "none": {"dtype": "F64", "shape": [0, 3], "data_offsets": [1, 1]}}  )",
                                      "fe 0000c03f 000000c0");

TEST_F(SafetensorsFile, ReadsTensorsInAnyOrderAndAlignment) {
  const auto [tensors, metadata] = read_safetensors(file_with(example));
  ASSERT_EQ(tensors.size(), 3U);
  expect_array(tensors.at("b"), DType::float32, {1, 2}, {1.5, -2});
  expect_array(tensors.at("z"), DType::int8, {}, {-2});
  expect_array(tensors.at("none"), DType::float64, {0, 3}, {});
  EXPECT_THAT(metadata, testing::ElementsAre(testing::Pair("classes", "cat\né")));
}

TEST_F(SafetensorsFile, ReadsTheHeaderAlone) {
  const SafetensorsHeader header = read_safetensors_header(file_with(example));
  EXPECT_EQ(header.tensors.at("b").shape, (Shape{1, 2}));
  EXPECT_EQ(header.tensors.at("z").dtype, DType::int8);
  EXPECT_EQ(header.metadata.at("classes"), "cat\né");
}

TEST_F(SafetensorsFile, WritesTheWidestElementsFirstAfterAPaddedHeader) {
  write_safetensors(folder / "out", {.tensors = {{"a", Tensor::from_scalar(7, {1}, DType::uint8)},
                                                 {"b", Tensor::from_vector({1.5, 0, -2, 0}, {2, 2}).transpose()}},
                                     .metadata = {{"k", "value"}}});
  const std::string header = R"({"__metadata__":{"k":"value"},"a":{"data_offsets":[16,17],"dtype":"U8","shape":[1]},)"
                             R"("b":{"data_offsets":[0,16],"dtype":"F32","shape":[2,2]}}    )";
  ASSERT_EQ(header.size() % 8, 0U);
  EXPECT_EQ(bytes_of(folder / "out"), stored_as(header, "0000c03f 000000c0 00000000 00000000 07"));
}

TEST_F(SafetensorsFile, NamesEveryTypeAsTheFormatDoes) {
  const std::map<std::string, DType> types{{"BOOL", DType::boolean}, {"U8", DType::uint8},    {"I8", DType::int8},
                                           {"U16", DType::uint16},   {"I16", DType::int16},   {"U32", DType::uint32},
                                           {"I32", DType::int32},    {"U64", DType::uint64},  {"I64", DType::int64},
                                           {"F16", DType::float16},  {"F32", DType::float32}, {"F64", DType::float64}};
  for (const auto& [code, type] : types) {
    write_safetensors(folder / "out", {.tensors = {{"w", Tensor::ones({}, type)}}});
    EXPECT_THAT(bytes_of(folder / "out"), testing::HasSubstr(R"("dtype":")" + code + R"(","shape":[])"));
    expect_array(read_safetensors(folder / "out").tensors.at("w"), type, {}, {1});
  }
}

TEST_F(SafetensorsFile, ReadsAHeaderWhoseLengthLooksLikeGzip) {
  std::string header = R"({"__metadata__":null})";
  header.resize(0x8b1f, ' ');
  EXPECT_TRUE(read_safetensors(file_with(stored_as(header, ""))).tensors.empty());
}

TEST_F(SafetensorsFile, RefusesEveryTruncation) {
  expect_every_truncation_refused(read_safetensors, example);
  expect_every_truncation_refused(read_safetensors_header, example);
}

TEST_F(SafetensorsFile, RefusesDataThatTheTensorsDoNotCoverExactly) {
  expect_refused(read_safetensors, example + 'x', "too long");
  expect_refused(read_safetensors, one_tensor(R"("U8")", "[1]", "[1,2]", "00 00"), R"("w" starts at byte 1)");
  expect_refused(read_safetensors, one_tensor(R"("U8")", "[2]", "[0,1]", "00"), "must span the 2 bytes");
  expect_refused(read_safetensors, one_tensor(R"("U8")", "[1]", "[0]", "00"), "must span");
  expect_refused(read_safetensors, one_tensor(R"("U8")", "[900000000000]", "[0,900000000000]", "00"), "truncated");
  const std::string entry = R"({"dtype":"U8","shape":[1],"data_offsets":[0,1]})";
  expect_refused(read_safetensors, stored_as(R"({"a":)" + entry + R"(,"b":)" + entry + "}", "00"), "starts at byte 0");
  expect_refused(read_safetensors, stored_as(R"({"a":)" + entry + R"(,"a":)" + entry + "}", "00"), R"("a" twice)");
}

TEST_F(SafetensorsFile, RefusesDamagedHeaders) {
  expect_refused(read_safetensors, "name,value\n1,2\n", "not a safetensors file");
  expect_refused(read_safetensors, stored_as("{\"a\":", ""), "not valid JSON");
  expect_refused(read_safetensors, stored_as("[]", ""), "not a JSON object");
  expect_refused(read_safetensors, stored_as("[1]", ""), "not a JSON object");
  expect_refused(read_safetensors, stored_as(R"({"w":)" + std::string(50000, '['), ""), "nests deeper");
  expect_refused(read_safetensors, stored_as(R"({"w":3})", ""), R"(tensor "w": its "dtype")");
  expect_refused(read_safetensors, stored_as(R"({"__metadata__":{"a":1}})", ""), "strings to strings");
  expect_refused(read_safetensors, one_tensor(R"("BF16")", "[1]", "[0,2]", "0000"), "BF16 is not supported");
  expect_refused(read_safetensors, one_tensor(R"("U8")", "[-1]", "[0,1]", "00"), "whole numbers");
}

TEST_F(SafetensorsFile, RefusesToWriteWhatCouldNotBeRead) {
  const auto path = file_with("earlier");
  EXPECT_THROW(write_safetensors(path, {.tensors = {{"__metadata__", Tensor::ones({1})}}}), Error);
  EXPECT_THROW(write_safetensors(path, {.metadata = {{"name", "\xff"}}}), Error);
  EXPECT_EQ(bytes_of(path), "earlier");
}

}  // namespace
}  // namespace weft
