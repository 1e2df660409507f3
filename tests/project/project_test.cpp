#include <map>

#include "cli/command_test.h"
#include "support/expect.h"
#include "weft/exchange/export.h"
#include "weft/io/npz.h"
#include "weft/model/graph_builder.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// Two sets, a buffer that lasts between runs, a loop, a branch, a wired setting and a file, under names that would
/// break C++, CMake or MSBuild.
constexpr const char* awkward_design = R"json({"format": "weft-design", "version": 2, "sets": [
  {"name": "\"; abort(); //",
   "variables": [{"name": "trips", "value": 3}, {"name": "file", "value": "$(a) 50%;<&>\".npy"}],
   "graphs": [
    {"name": "*/ ??/",
     "inputs": [{"name": "int", "shape": ["batch", 3], "source": {"kind": "file", "path": "=file"}},
                {"name": "errno", "shape": [3], "buffer": "total\\"}],
     "nodes": [
      {"id": "graph", "operator": "dense", "inputs": ["int"], "attributes": {"outputs": 3}},
      {"id": "a\n#error \u0000é", "operator": "Constant", "attributes": {"value": ["-inf", 0.1, 1e-40], "shape": [3]}},
      {"id": "a b", "operator": "Max", "inputs": ["errno", "a\n#error \u0000é"]},
      {"id": "a-b", "operator": "Loop", "inputs": ["a b"], "attributes": {"count": "=trips"}, "bodies": [{
        "inputs": ["trip", "body"],
        "nodes": [{"id": "NULL", "operator": "Add", "inputs": ["body", "a b"]}], "outputs": ["NULL"]}]},
      {"id": "Wire", "operator": "TopK", "inputs": ["graph"], "attributes": {"k": 2}}],
     "outputs": [{"name": "total\\", "from": "a-b"}, {"name": "%(x)", "from": "Wire:indices"},
                 {"name": "best", "from": "Wire:0"}]},
    {"active": false, "inputs": [], "nodes": [{"id": "x", "operator": "Relu", "inputs": ["lost"]}], "outputs": ["x"]}]},
  {"name": "second", "graphs": [{
    "inputs": [{"name": "x", "shape": [6], "source": {"kind": "normal"}},
               {"name": "flag", "shape": [], "type": "bool", "source": {"kind": "constant", "value": 0}}],
    "nodes": [
      {"id": "sizes", "operator": "Constant", "attributes": {"value": [2, 3], "shape": [2], "type": "int64"}},
      {"id": "least", "operator": "Constant", "attributes": {"value": -9223372036854775808, "type": "int64"}},
      {"id": "0", "operator": "Reshape", "inputs": ["x"], "attributes": {"shape": {"from": "sizes"}}},
      {"id": "if", "operator": "Branch", "inputs": ["flag"], "bodies": [
        {"inputs": [], "nodes": [{"id": "1", "operator": "Sin", "inputs": ["0"]}], "outputs": ["1"]},
        {"inputs": [], "nodes": [{"id": "2", "operator": "NonZero", "inputs": ["0"]},
                                 {"id": "3", "operator": "Cast", "inputs": ["2"], "attributes": {"to": "float32"}}],
         "outputs": ["3"]}]}],
    "outputs": ["if", "least"]}]}]})json";

class Project : public CommandTest {
 protected:
  Project() {
    std::ofstream(folder / "awkward.weft") << awkward_design;
    fs::copy_file(folder / "x.npy", folder / "$(a) 50%;<&>\".npy");
  }

  void build(const std::string& project) const {
    succeed("'" CMAKE_PROGRAM "' --install '" WEFT_BUILD "' --prefix weft");
    succeed("'" CMAKE_PROGRAM "' -S " + project + " -B build -D CMAKE_PREFIX_PATH=\"$PWD/weft\" " +
            "-D CMAKE_CXX_COMPILER='" COMPILER "' -D CMAKE_CXX_FLAGS='" COMPILER_FLAGS " -Wall -Wextra -Werror'");
    succeed("'" CMAKE_PROGRAM "' --build build");
  }

  void expect_same_files(const std::string& first, const std::string& second) const {
    EXPECT_NE(bytes_of(folder / first), "");
    EXPECT_EQ(bytes_of(folder / first), bytes_of(folder / second)) << first;
  }

  std::map<fs::path, std::string> contents_of(const std::string& name) const {
    std::map<fs::path, std::string> contents;
    for (const auto& entry : fs::recursive_directory_iterator(folder / name))
      contents[entry.path()] = entry.is_regular_file() ? bytes_of(entry.path()) : "";
    return contents;
  }
};

TEST_F(Project, ReproducesRunUnderAnyNames) {
  succeed("weft export awkward.weft --set trips=2 --out 'it <&>%/' && mv 'it <&>%' moved");
  build("moved");
  for (const std::string options : {"--set trips=2 --runs 3", "--set trips=4 --seed 5", "--page second"}) {
    succeed("weft run awkward.weft --device cpu --out expected.npz " + options);
    succeed("build/bin/it --out found.npz " + options);
    expect_same_files("found.npz", "expected.npz");
  }
  expect_failure("build/bin/it --input int=x.npy --out x.npy", 1, "would destroy the input");

  succeed("weft run awkward.weft --set trips=2 --out expected.npz && rm *.npy && build/bin/it --out found.npz");
  expect_same_files("found.npz", "expected.npz");
  succeed("cd moved/visual-studio && '" COMPILER
          "' -std=c++17 -Wall -Wextra -Werror main.cpp -o alone && "
          "./alone --out best=best.bin");
  const State expected = read_npz(folder / "expected.npz");
  const std::string best = bytes_of(folder / "moved/visual-studio/best.bin");
  std::vector<float> found(best.size() / sizeof(float));
  std::memcpy(found.data(), best.data(), best.size());
  expect_close(Tensor::from_values(found, {200, 2}), std::ranges::find(expected, "best", &NamedTensor::name)->tensor);
  const std::string project = bytes_of(folder / "moved/visual-studio/it.vcxproj");
  const std::string guid = project.substr(project.find("<ProjectGuid>") + 13, 38);
  EXPECT_THAT(bytes_of(folder / "moved/visual-studio/it.sln"),
              testing::HasSubstr("\"it\", \"it.vcxproj\", \"" + guid + "\"\r\nEndProject"));
}

TEST_F(Project, TrainsAndPredictsAsTheCommandsDo) {
  std::ofstream table(folder / "rows.csv");
  table << "\"a\"\"); //\",c\\,kind\n";
  for (int row = 0; row < 90; ++row)
    table << row * 0.37 << (row % 2 ? ",?\?/," : ",é*/,") << (row % 3 ? "\\n\n" : "%s\n");
  table.close();
  std::ofstream(folder / "new.csv") << "\"a\"\"); //\",c\\\n1.5,?\?/\n,unseen\n";
  succeed("weft train --data rows.csv --target kind --epochs 2 --device cpu --out m.safetensors");
  succeed("weft export m.safetensors --out test");
  build("test");
  succeed("weft predict m.safetensors --data new.csv --out expected.csv");
  succeed("build/bin/test_design predict --data new.csv --out found.csv");
  expect_same_files("found.csv", "expected.csv");

  const std::string options = " --data rows.csv --target kind --epochs 2 --lr 0.01 --seed 3 --device cpu --out ";
  succeed("weft train m.safetensors" + options + "a.safetensors && build/bin/test_design train" + options +
          "b.safetensors");
  succeed("weft predict a.safetensors --data new.csv --out further.csv");
  succeed("build/bin/test_design predict --model b.safetensors --data new.csv --out found.csv");
  expect_same_files("found.csv", "further.csv");
  EXPECT_NE(bytes_of(folder / "further.csv"), bytes_of(folder / "expected.csv"));
}

TEST_F(Project, KeepsTheUsersFilesAndEdits) {
  succeed("mkdir p && echo mine > p/README.md");
  const auto untouched = contents_of("p");
  expect_failure("weft export awkward.weft --out p", 1, "hold your edits: README.md");
  EXPECT_EQ(contents_of("p"), untouched);

  succeed("mv p/README.md p/notes.md && weft export awkward.weft --out p && echo '// Mine' >> p/main.cpp");
  EXPECT_THAT(succeed("weft export awkward.weft --set trips=7 --out p").messages,
              testing::HasSubstr("kept in main.cpp"));
  EXPECT_THAT(bytes_of(folder / "p/main.cpp"), testing::EndsWith("// Mine\n"));
  EXPECT_THAT(bytes_of(folder / "p/design.cpp"), testing::HasSubstr(R"(["trips"] = "7")"));
  EXPECT_EQ(bytes_of(folder / "p/notes.md"), "mine\n");

  succeed("echo '// Mine' >> p/design.cpp");
  const auto edited = contents_of("p");
  expect_failure("weft export awkward.weft --out p", 1, "hold your edits: design.cpp");
  EXPECT_EQ(contents_of("p"), edited);
}

TEST_F(Project, LeavesNothingAfterAFailure) {
  expect_failure("weft export awkward.weft --set depth=1 --out p/", 1, "no variable \"depth\"");
  expect_failure("weft export awkward.weft --out x.npy/", 1, "a project needs a folder");
  expect_failure("trap '' XFSZ; ulimit -f 8; weft export awkward.weft --out p/", 1, "too large");
  EXPECT_FALSE(fs::exists(folder / "p"));

  succeed("mkdir p elsewhere && ln -s ../elsewhere p/data");
  expect_failure("weft export awkward.weft --out p", 1, "a link leads out");
  EXPECT_TRUE(fs::is_empty(folder / "elsewhere"));
  // This shows only once other files are in place.
  succeed("rm p/data && touch p/visual-studio");
  const auto before = contents_of("p");
  expect_failure("weft export awkward.weft --out p", 1, "visual-studio");
  EXPECT_EQ(contents_of("p"), before);
}

TEST_F(Project, SaysWhyItHasNoSolutionAndDropsAnOldOne) {
  const WeightedDesign weighted = load_design(folder / "awkward.weft");
  export_to(folder / "p", weighted, {.file = folder / "awkward.weft"});
  EXPECT_TRUE(fs::exists(folder / "p/visual-studio/p.sln"));
  EXPECT_THAT(export_to(folder / "p", weighted, {.set = "second", .file = folder / "awkward.weft"}).notes,
              testing::Contains(testing::AllOf(testing::HasSubstr("no Visual Studio"), testing::HasSubstr("NonZero"))));
  EXPECT_TRUE(fs::exists(folder / "p/CMakeLists.txt"));
  EXPECT_FALSE(fs::exists(folder / "p/visual-studio"));
}

TEST(GraphBuilder, GivesWhatTheDesignsTextDoes) {
  GraphBuilder graph;
  const Wire x = graph.input("x", {"batch", 2}, {.source = make_source("uniform", {{"high", "=2*top"}})});
  const Wire node = graph.preprocess("n", "Any", {x, Wire()},
                                     {{"a", {0}}, {"b", {1, 2.5}}, {"c", true}, {"d", "==text"}, {"e", x}, {"f", 0}});
  graph.output("y", node[1], "y.csv");
  const Design expected = parse_design(R"({"format": "weft-design", "version": 2, "graphs": [{
    "inputs": [{"name": "x", "shape": ["batch", 2], "source": {"kind": "uniform", "high": "=2*top"}}],
    "nodes": [{"id": "n", "operator": "Any", "inputs": ["x", ""], "preprocessing": true,
               "attributes": {"a": [0], "b": [1, 2.5], "c": true, "d": "==text", "e": {"from": "x"}, "f": 0}}],
    "outputs": [{"name": "y", "from": "n:1", "file": "y.csv"}]}]})");
  EXPECT_EQ(to_json(design_of(graph.graph())), to_json(expected));
  expect_error([&] { graph.add("m", "Relu", {x}, {{"a", 1}, {"a", "=b"}}); }, {"\"m\"", "\"a\" twice"});
}

}  // namespace
}  // namespace weft
