#include <set>

#include "cli/command_test.h"
#include "weft/data/load.h"
#include "weft/io/image.h"
#include "weft/train/new_model.h"

namespace weft {
namespace {

using testing::HasSubstr;

class Pictures : public CommandTest {
 protected:
  void write(const std::string& name, const Tensor& image) const {
    std::filesystem::create_directories((folder / name).parent_path());
    write_image(folder / name, image);
  }
  void write_classes() const {
    for (int number = 0; number < 10; ++number) {
      write("set/dark/" + std::to_string(number) + ".png", Tensor::random_uniform(0, 100, {12, 12, 3}));
      write("set/light/" + std::to_string(number) + ".PNG", Tensor::random_uniform(150, 255, {12, 12 + number}));
    }
    write("set/.cache/0.png", Tensor::zeros({2, 2}));
  }
};

TEST_F(Pictures, AreTurnedAsExifSays) {
  write("plain.png", Tensor::from_vector({1, 2, 3, 4, 5, 6}, {2, 3}));
  const std::vector<std::vector<double>> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                                 {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                                 {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int code = 1; code <= 8; ++code) {
    const std::string digit = std::to_string(code);
    for (const std::string& tiff : {"4d4d002a 00000008 0001 0112 0003 00000001 000" + digit + "0000 00000000",
                                    "49492a00 08000000 0100 1201 0300 01000000 0" + digit + "000000 00000000"}) {
      std::string chunk = "eXIf" + hex(tiff);
      const uLong sum = crc32(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
      for (const int shift : {24, 16, 8, 0}) chunk += static_cast<char>(sum >> shift);
      const auto path = file_with(bytes_of(folder / "plain.png").insert(33, hex("0000001a") + chunk));
      expect_array(read_image(path), DType::uint8, code < 5 ? Shape{2, 3, 1} : Shape{3, 2, 1}, upright[code - 1]);
    }
  }
}

TEST_F(Pictures, BecomeBytesOverWhiteAndShrinkWithAntialiasing) {
  write("p/1.png", Tensor::from_vector({0, 0, 0, 255, 0, 51, 100, 255}, {1, 4, 2}).slice(1, 2, 3));
  write("p/2.png", Tensor::from_scalar(257 * 7, {1, 1}, DType::uint16));
  write("p/10.png", Tensor::from_vector({240, 0, 0, 0}, {1, 4}));
  // The triangle's weights are 5, 7, 7 and 5 in 24.
  expect_array(load_data(folder / "p", {.pictures = {.size = {1}}, .needs_targets = false}).inputs, DType::uint8,
               {3, 1, 1, 1}, {204, 7, 50});
}

TEST_F(Pictures, TrainAndAreMatchedToClassesByName) {
  write_classes();
  const std::string command = "weft train --data set --epochs 20 --flip --shift 1 --normalize data --device cpu --out ";
  succeed(command + "a.safetensors && " + command + "b.safetensors && cmp a.safetensors b.safetensors");
  succeed("mkdir one && cp -r set/light one");
  EXPECT_EQ(succeed("weft test a.safetensors --data one --json").records().front()["accuracy"], 1);
  EXPECT_THAT(succeed("weft predict a.safetensors --data set/dark/3.png").out, HasSubstr("\ndark,set/dark/3.png,"));
  EXPECT_EQ(succeed("weft inspect set --json").records().front()["counts"], nlohmann::json({10, 10}));
  succeed("mv one/light one/Light. && cp -r set two && mkdir two/DARK && mv two/dark/3.png two/DARK");
  EXPECT_EQ(succeed("weft test a.safetensors --data one --json").records().front()["accuracy"], 1);
  EXPECT_THAT(load_data(folder / "two").classes, testing::ElementsAre("dark", "light"));
  expect_failure("mv one/Light. one/grey; weft test a.safetensors --data one", 1, "the class \"grey\"");
  expect_failure("truncate -s 70 set/dark/4.png; weft test a.safetensors --data set", 1, "set/dark/4.png");
}

TEST_F(Pictures, AreNormalizedByTheModel) {
  write_classes();
  const Dataset data = load_data(folder / "set");
  const Model plain = new_model("flatten dense:2", data);
  const Model normalizing = new_model("flatten dense:2", data, {.normalization = Normalization::parse("0.2:0.5")});
  const Shape one = data.inputs.slice(0, 0, 1).shape();
  // (102 / 255 − 0.2) / 0.5 is 102 / 255 again, and 51 gives 0.
  for (const auto& [raw, same] : {std::pair{102, 102}, {51, 0}}) {
    EXPECT_NEAR(normalizing.predict(Tensor::from_scalar(raw, one)).to_vector()[0],
                plain.predict(Tensor::from_scalar(same, one)).to_vector()[0], 1e-5);
  }
}

TEST_F(Pictures, AreFlippedAndShiftedOnlyInTraining) {
  std::vector<float> dot(27);
  dot[11] = 1;
  const std::vector<Tensor> rows{Tensor::from_vector(dot, {1, 1, 3, 9}).broadcast_to({600, 1, 3, 9})};
  const Network network(graph_from_layers("augment:flip=true:shift=1", {1, 3, 9}));
  const auto places = [&] {
    const std::vector<Index> found = argmax(network(rows).front().reshape({600, 27})).to_vector<Index>();
    return std::set(found.begin(), found.end());
  };
  network.train();
  EXPECT_EQ(places(), (std::set<Index>{1, 2, 3, 5, 6, 7, 10, 11, 12, 14, 15, 16, 19, 20, 21, 23, 24, 25}));
  network.eval();
  EXPECT_EQ(places(), std::set<Index>{11});
}

TEST_F(Pictures, MakeVolumesInNaturalOrderOnceTheirFramesAreChecked) {
  for (const int frame : {9, 10, 11})
    write("v/z" + std::to_string(frame) + ".png", Tensor::from_scalar(frame * 100, {1, 1}, DType::uint16));
  Index last = 0;
  expect_array(read_volume(folder / "v", [&](Index done, Index) { last = done; }), DType::uint16, {1, 3, 1, 1},
               {900, 1000, 1100});
  EXPECT_EQ(last, 3);
  EXPECT_THAT(succeed("weft inspect v").out, HasSubstr("uint16 volume of the shape [1, 3, 1, 1]"));
  write("v/z13.png", Tensor::zeros({1, 1}));
  expect_failure("weft inspect v", 1, "frame 12 is missing");
  expect_failure("mv v/z13.png v/z12.png; weft inspect v", 1, "z12.png has 1 rows of 1 pixels in 8 bits");
  expect_failure("rm v/z12.png v/z11.png; weft inspect v", 1, "at least 3");
}

TEST_F(Pictures, TrainAndRunAsVolumes) {
  for (int number = 0; number < 32; ++number) {
    const int label = number / 16;
    write("scans/c" + std::to_string(label) + "/" + std::to_string(number / 4) + "/" + std::to_string(number % 4) +
              ".png",
          Tensor::random_uniform(1000 * label, (1000 * label) + 500, {5, 5}).to(DType::uint16));
  }
  succeed("weft train --layers 'conv:4:3 relu flatten dense:2' --data scans --epochs 30 --out m.safetensors");
  EXPECT_EQ(succeed("weft test m.safetensors --data scans --json").records().front()["accuracy"], 1);
  EXPECT_GT(succeed("weft run m.safetensors --input scans/c1/5 --json").records().front()["values"][1], 0.5);
}

}  // namespace
}  // namespace weft
