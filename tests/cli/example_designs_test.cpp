#include <cmath>

#include "cli/command_test.h"
#include "weft/io/image.h"

namespace weft {
namespace {

const std::string root = WEFT_SOURCE;

class ExampleDesignTest : public CommandTest {
 protected:
  void give(const std::string& name, const std::vector<float>& values, const Shape& shape) {
    write_npy(folder / (name + ".npy"), Tensor::from_vector(values, shape));
    inputs += " --input " + name + "=" + name + ".npy";
  }

  std::vector<float> result_of(const std::string& design, const std::string& settings) {
    succeed("weft run '" + root + "/examples/designs/" + design + ".weft' --out out.npy " + settings +
            std::exchange(inputs, ""));
    return read_npy(folder / "out.npy").to_vector();
  }

  std::string inputs;
};

using testing::ElementsAre;

TEST_F(ExampleDesignTest, TheFiveKernelsGiveKnownValues) {
  give("matrix", {1, 2, 3, 4}, {2, 2});
  give("vector", {10, 20}, {2});
  EXPECT_THAT(result_of("add_to_rows", "--set rows=2 --set columns=2"), ElementsAre(11, 22, 13, 24));

  give("price", {3, 3, 3, 3, NAN, 3}, {1, 6});
  give("close", {2, 0, -2, 2, 2, 2}, {6});
  give("alive", {1, 1, 1, 0, 1, 1}, {6});
  give("valid", {1, 1, 1, 1, 1, 0}, {1, 6});
  EXPECT_THAT(result_of("intraday_return", "--set moments=1 --set shares=6"), ElementsAre(0.5, 0, 0, 0, 0, 0));

  give("points", {1, 1, 4, 5}, {2, 2});
  EXPECT_THAT(result_of("squared_distances", "--set count=2 --set dimensions=2"), ElementsAre(0, 25, 25, 0));

  give("a", {1, 2, 3, 4}, {2, 2});
  give("b", {5, 6, 7, 8}, {2, 2});
  EXPECT_THAT(result_of("matrix_product", "--set size=2"), ElementsAre(19, 22, 43, 50));

  give("matrices", {1, 0, 0, 1, 1, 2, 3, 4}, {2, 2, 2});
  give("shared", {5, 6, 7, 8}, {2, 2});
  EXPECT_THAT(result_of("many_products", "--set count=2 --set size=2"), ElementsAre(5, 6, 7, 8, 19, 22, 43, 50));
}

TEST_F(ExampleDesignTest, TheFractalIsAColouredBodyOnGrey) {
  succeed("weft run '" + root + "/examples/designs/fractal.weft' --set width=41 --set height=31");
  const Tensor image = read_image(folder / "fractal.png");
  ASSERT_EQ(image.shape(), (Shape{31, 41, 3}));
  EXPECT_EQ((image[{0, 0, 0}]), (image[{0, 0, 2}]));
  EXPECT_NE((image[{15, 20, 0}]), (image[{15, 20, 2}]));
}

TEST_F(ExampleDesignTest, TheManualsDesignCountsCollatzSteps) {
  const std::string page = bytes_of(root + "/docs/designs.md");
  const std::size_t start = page.find("```json") + 7;
  std::ofstream(folder / "collatz.weft") << page.substr(start, page.find("```", start) - start);
  succeed("weft run collatz.weft --set count=27 --out out.npy");
  EXPECT_EQ(read_npy(folder / "out.npy")[{26}], 111);
}

TEST_F(ExampleDesignTest, TheReferencePageIsTheCatalogues) {
  EXPECT_TRUE(succeed("weft ops --markdown").out == bytes_of(root + "/docs/operators.md")) << "run: make docs";
}

}  // namespace
}  // namespace weft
