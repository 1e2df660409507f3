#include <fmt/format.h>

#include "cli/command_test.h"

namespace weft {
namespace {

#ifdef WEFT_SANITIZED
// A sanitizer reserves terabytes of addresses, and takes many times as long.
constexpr const char* little_memory = "";
constexpr const char* one_second = "";
#else
constexpr const char* little_memory = "ulimit -v 2000000; ";
// Of the processor's time, which other programs do not lengthen.
constexpr const char* one_second = "ulimit -t 1; ";
#endif

std::string repeated(std::size_t count, const std::string& pattern, const std::string& separator = ",") {
  std::string text;
  for (std::size_t number = 0; number < count; ++number) {
    text += (number > 0 ? separator : "") + fmt::format(fmt::runtime(pattern), number);
  }
  return text;
}

// Protobuf's wire format, with the numbers of ONNX's fields.
namespace wire {

std::string varint(std::uint64_t value) {
  return value < 128 ? std::string(1, static_cast<char>(value)) : static_cast<char>(value | 128) + varint(value >> 7);
}
std::string number(int key, std::uint64_t value) { return varint(key << 3) + varint(value); }
std::string field(int key, const std::string& bytes) { return varint((key << 3) | 2) + varint(bytes.size()) + bytes; }

std::string node(const std::string& type, const std::vector<std::string>& inputs, const std::string& output,
                 const std::string& more = "") {
  std::string bytes = field(4, type) + field(2, output) + more;
  for (const std::string& input : inputs) bytes += field(1, input);
  return field(1, bytes);
}

std::string integers(const std::string& name, const Shape& shape, const std::vector<Index>& values) {
  std::string bytes = field(8, name) + number(2, 7);
  for (const Index size : shape) bytes += number(1, size);
  for (const Index value : values) bytes += number(7, value);
  return field(5, bytes);
}

/// Its output is "y".
std::string model(const std::string& graph) {
  return number(1, 8) + field(8, number(2, 17)) + field(7, graph + field(12, field(1, "y")));
}

}  // namespace wire

class Limits : public CommandTest {
 protected:
  void put(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
  }

  void expect_quick_refusal(const std::string& line, const std::string& cause) const {
    expect_failure(fmt::format("{}{}{}", little_memory, one_second, line), 1, cause);
  }

  void expect_design_refused(const std::string& members, const std::string& cause) const {
    put("d.weft", R"({"format": "weft-design", "version": 2, )" + members + "}");
    expect_quick_refusal("weft run d.weft --input random", cause);
  }

  /// The nodes read "x", and one of them is "y".
  void expect_nodes_refused(const std::string& shape, const std::string& nodes, const std::string& cause) const {
    expect_design_refused(R"("graphs": [{"inputs": [{"name": "x", "shape": )" + shape +
                              R"(}], "outputs": ["y"], "nodes": [)" + nodes + "]}]",
                          cause);
  }

  void expect_onnx_refused(const std::string& graph, const std::string& cause) const {
    put("m.onnx", wire::model(graph));
    expect_quick_refusal("weft run m.onnx", cause);
  }

  static std::string npy_of(const std::string& shape) {
    const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + "}";
    return "\x93NUMPY" + hex("0100") + static_cast<char>(header.size()) + '\0' + header;
  }

  static std::string safetensors_of(const std::string& header) {
    const std::uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
  }

  static std::string png_chunk(const std::string& contents) {
    const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size());
    return hex(fmt::format("{:08x}", contents.size() - 4)) + contents + hex(fmt::format("{:08x}", checksum));
  }

  void expect_source_refused(const std::string& name, const std::string& bytes, const std::string& cause) const {
    put(name, bytes);
    put("copy.weft", R"({"format": "weft-design", "version": 2, "graphs": [{"inputs": ["x"], "outputs": ["x"]}]})");
    expect_quick_refusal("weft run copy.weft --input x=" + name, cause);
  }
};

TEST_F(Limits, LeaveRoomForSmallJobsWithAndWithoutADriver) {
  for (const char* drivers : {"", "export OCL_ICD_VENDORS=/nonexistent; "}) {
    // As many heaps as glibc would allow on 64 cores.
    const std::string start = fmt::format("{}{}export MALLOC_ARENA_MAX=512; ", little_memory, drivers);
    succeed(start + train_small + "--threads 64");
    succeed(start + "weft predict m.safetensors --data x.npy");
    succeed(start + "weft run m.safetensors --input random");
  }
}

TEST_F(Limits, RefuseArraysThatClaimATerabyte) {
  const std::string vast = npy_of("(500000, 500000)");
  expect_source_refused("a.npy", vast, "should take 1000000000000 bytes");
  expect_source_refused("a.npy.gz", gzipped(vast), "gzipped bytes cannot hold");
  expect_source_refused("a.npy", npy_of("(1,1,1,1,1,1,1,1,1,1,1)"), "10 axes");
  expect_source_refused("a.idx", hex("0000 0d02 0007a120 0007a120"), "should take 1000000000000 bytes");
  put("m.safetensors",
      safetensors_of(R"({"a":{"dtype":"F32","shape":[500000,500000],"data_offsets":[0,1000000000000]}})"));
  expect_quick_refusal("weft inspect m.safetensors", "should take 1000000000000 bytes");
  // One deflated member of two bytes, whose zip64 field gives the size.
  const std::string sizes = hex("2d00 0000 0800 0000 2100 00000000 02000000 ffffffff 0100 0c00");
  const std::string name = "a" + hex("0100 0800 0010a5d4e8000000");
  expect_source_refused("a.npz",
                        "PK\3\4" + sizes + name + hex("0300") + "PK\1\2" + hex("2d00") + sizes + std::string(14, '\0') +
                            name + "PK\5\6" + hex("0000 0000 0100 0100 3b000000 2d000000 0000"),
                        "it claims 1000000000000 bytes");
}

TEST_F(Limits, RefusePicturesThatClaimMoreThanTheyHold) {
  const auto png = [](const std::string& sides) {
    return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR" + hex(sides + "1006 000000"));
  };
  expect_source_refused("a.png", png("000f4240 000f4240") + png_chunk("IDAT"), "from 1 to 268435456 pixels");
  expect_source_refused("a.png", png("00004000 00004000") + png_chunk("IDAT"), "cannot hold 16384 rows");
  expect_source_refused("a.png", png("00000001 00000001") + hex("7000 0000") + "tEXt", "truncated");
  const auto jpeg = [](const std::string& sides) {
    return hex("ffd8 ffdb 0043 00") + std::string(64, '\1') +
           hex("ffc2 000b 08" + sides + "01 011100 ffc4 0014 00 01") + std::string(16, '\0');
  };
  const std::string scan = hex("ffda 0008 01 0100 000000 7f");
  expect_source_refused("a.jpg", jpeg("ff00 ff00") + scan, "from 1 to 268435456 pixels");
  expect_source_refused("a.jpg", jpeg("4000 4000") + scan, "cannot hold 16384 rows");
  expect_source_refused("a.jpg", jpeg("0008 0008") + repeated(101, scan, "") + hex("ffd9"), "limit of 100 scans");
}

TEST_F(Limits, RefuseAHeaderThatWouldTakeQuadraticTime) {
  put("m.safetensors", safetensors_of(R"({"a":[)" + repeated(300'000, "{{}}") + "]}"));
  expect_quick_refusal("weft inspect m.safetensors", "nests deeper");
}

TEST_F(Limits, RefuseOperatorsThatClaimATerabyte) {
  using namespace wire;
  const std::string sizes = integers("sizes", {2}, {500'000, 500'000}) + integers("x", {1, 1}, {1});
  // The sum needs no memory for its terms, but it would take minutes.
  const std::string summed = node("ReduceSum", {"vast"}, "y");
  const std::string cause = "past the limit of 512 GiB";
  expect_onnx_refused(sizes + node("ConstantOfShape", {"sizes"}, "vast") + summed, cause);
  expect_onnx_refused(sizes + node("Expand", {"x", "sizes"}, "vast") + summed, cause);
  expect_onnx_refused(sizes + node("Tile", {"x", "sizes"}, "vast") + summed, cause);
  expect_onnx_refused(integers("one", {}, {1}) + integers("end", {}, {125'000'000'000}) +
                          node("Range", {"one", "end", "one"}, "vast") + summed,
                      cause);
  expect_nodes_refused("[1, 1]", R"({"id": "y", "operator": "Resize", "inputs": ["x"],
                                     "attributes": {"sizes": [60000000, 5000]}})",
                       cause);
  expect_nodes_refused("[500000, 500000]", R"({"id": "y", "operator": "Relu", "inputs": ["x"]})", cause);
  expect_nodes_refused("[1000000000, 0]",
                       R"({"id": "y", "operator": "Unique", "inputs": ["x"], "attributes": {"axis": 0}})",
                       "empty slices");
  expect_quick_refusal(train + "--layers 'dense:250000000000'", "limit of 2147483648 weights");
  expect_quick_refusal(train + "--layers 'tile:1,2000000000 reducesum:1'", cause);
}

TEST_F(Limits, RefuseOnnxFilesThatGrowAsTheyAreRead) {
  using namespace wire;
  // Each level concatenates two copies of the last.
  std::string doubling = integers("0", {2000}, std::vector<Index>(2000));
  for (int level = 0; level < 27; ++level) {
    const std::string id = std::to_string(level);
    doubling += node("Identity", {id}, id + "a") + node("Identity", {id}, id + "b") +
                node("Concat", {id + "a", id + "b"}, std::to_string(level + 1));
  }
  expect_onnx_refused(doubling + node("Identity", {"27"}, "y"), "past the limit of 512 GiB");
  const std::string sparse = field(15, number(3, 1 << 26));
  expect_onnx_refused(repeated(100, sparse, ""), "its sparse tensors claim");
  const std::string external = field(5, number(1, 1 << 20) + number(1, 1 << 19) + number(2, 1) + number(14, 1));
  expect_onnx_refused(repeated(100, external, ""), "its external data claims");
  expect_onnx_refused(repeated(200'001, field(1, ""), ""), "limit of 200000 nodes");
}

TEST_F(Limits, RefuseDesignsWithTooManyParts) {
  expect_nodes_refused("[1]", repeated(200'001, "{{}}"), "limit of 200000 nodes");
  expect_design_refused(R"("graphs": [)" + repeated(1001, "{{}}") + "]", "limit of 1000 graphs");
  expect_design_refused(R"("graphs": [{"inputs": [)" + repeated(10'001, R"("{}")") + "]}]", "10000 inputs and outputs");
  expect_design_refused(R"("graphs": [], "variables": [)" + repeated(10'001, "{{}}") + "]", "limit of 10000 variables");
  expect_design_refused(R"("graphs": [{}], "variables": [{"name": "a", "value": [)" + repeated(4097, "1") + "]}]",
                        "limit of 4096");
  expect_design_refused(R"("graphs": )" + std::string(65, '['), "64 levels");
  expect_nodes_refused("[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]", R"({"id": "y", "operator": "Relu", "inputs": ["x"]})",
                       "10 axes");
  expect_nodes_refused("[1]", repeated(400, R"({{"id": "a{0}", "operator": "Unknown"}},
                                               {{"id": "b{0}", "operator": "Relu", "inputs": ["a{0}:65535"]}})"),
                       "results in a graph");
  expect_nodes_refused("[1]",
                       R"({"id": "y", "operator": "Einsum", "attributes": {"equation": "a"}, "inputs": [)" +
                           repeated(4097, R"("x")") + "]}",
                       "limit of 4096");
}

TEST_F(Limits, ListManyFaultsInLinearTime) {
  expect_design_refused(R"("graphs": [{}], "variables": [)" + repeated(9999, R"({{"name": "v{}", "value": 1}})") +
                            R"(, {"name": "last", "value": "=none"}])",
                        "no variable \"none\"");
  expect_nodes_refused("[1]",
                       R"({"id": ")" + std::string(100'000, 'n') + R"(", "operator": "Sum", "inputs": [)" +
                           repeated(100'000, R"("?")") + "]}",
                       "neither an input nor an earlier node");
}

TEST_F(Limits, RefuseLoopsWithTooManyTrips) {
  const auto loop = [](const std::string& id, const std::string& attributes, const std::string& outputs = "",
                       const std::string& nodes = "", const std::string& input = "x") {
    return fmt::format(R"({{"id": "{0}", "operator": "Loop", "inputs": ["{4}"], "attributes": {{{1}}}, "bodies": [
                           {{"inputs": ["{0}.trip", "{0}.x"], "nodes": [{3}], "outputs": ["{0}.x"{2}]}}]}})",
                       id, attributes, outputs, nodes, input);
  };
  expect_nodes_refused("[1]", loop("y", R"("count": 100000001)"), "limit of 100000000");
  expect_nodes_refused("[1]", loop("y", R"("count": 10000001)", R"(, "y.trip")"), "a loop that collects");
  expect_nodes_refused("[1]", loop("y", R"("count": 1000000)", "", loop("inner", R"("count": 1000000)")),
                       "with the loops around it");
  expect_nodes_refused("[1]",
                       R"({"id": "yes", "operator": "Constant", "attributes": {"value": 1}}, )" +
                           loop("y", R"("while": true)", "", "", "yes"),
                       "its condition is always true");
}

TEST_F(Limits, RefuseOperatorsThatUnrollTooFar) {
  const std::string cause = "limit of 4194304 primitives";
  expect_nodes_refused("[1, 1000000, 1]", R"({"id": "y", "operator": "LSTMLayer", "inputs": ["x"],
                                              "attributes": {"hidden": 1}})",
                       cause);
  expect_nodes_refused("[1, 1000000, 1]", R"({"id": "y", "operator": "LinearAttention", "inputs": ["x", "x", "x"],
                           "attributes": {"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear"}})",
                       cause);
  expect_nodes_refused("[1]",
                       R"({"id": "m", "operator": "Expand", "inputs": ["x"], "attributes": {"shape": [300000, 300000]}},
                                 {"id": "y", "operator": "Det", "inputs": ["m"]})",
                       cause);
}

}  // namespace
}  // namespace weft
