#include <zlib.h>

#include "core/fail.h"
#include "io/zip_archive.h"
#include "target.h"
#include "weft/data/load.h"
#include "weft/data/preview.h"
#include "weft/io/array_file.h"
#include "weft/io/csv.h"
#include "weft/io/idx.h"
#include "weft/io/npy.h"
#include "weft/io/npz.h"
#include "weft/io/pth.h"
#include "weft/train/new_model.h"

// The readers of arrays and tables.
namespace weft::fuzz {
namespace {

using namespace std::string_literals;

/// Reads every element, through the strides that the file gave.
void touch(const Tensor& tensor) {
  if (tensor.elements() <= 1 << 16) tensor.to_vector<double>();
}

/// Plain, and then gzipped, which a fuzzer could not do with the right checksum.
void run_array(Tensor (*read)(const std::filesystem::path&), const std::string& input) {
  gzFile packed = gzopen("packed", "wb1");
  gzwrite(packed, input.data(), input.size());
  gzclose(packed);
  for (const std::filesystem::path& path : {write_file("plain", input), std::filesystem::path("packed")}) {
    attempt([&] { touch(read(path)); });
    attempt([&] { read_array_header(path); });
  }
  load_data("plain", {.target = "plain"});
}

State sample_arrays() {
  const Tensor counts = Tensor::arange(6).reshape({2, 3});
  return {{"a", counts},
          {"b.c", counts.to(DType::float32).transpose()},
          {"flags", counts.to(DType::boolean)},
          {"one", Tensor::ones({}, DType::float16)},
          {"none", Tensor::zeros({0, 4}, DType::uint16)}};
}

std::vector<std::string> npy_seeds() {
  std::vector<std::string> seeds{
      "\x93NUMPY\2\0\x3a\0\0\0{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 1)}\nabcd"s};
  for (const NamedTensor& array : sample_arrays()) {
    write_npy("seed", array.tensor);
    seeds.push_back(read_bytes("seed"));
  }
  return seeds;
}

std::vector<std::string> idx_seeds() {
  return {"\0\0\x08\3\0\0\0\2\0\0\0\2\0\0\0\1wxyz"s, "\0\0\x0d\1\0\0\0\2stuvwxyz"s, "\0\0\x0e\0stuvwxyz"s};
}

/// Changes one member, and packs them again with the right checksums.
std::string mutate_archive(const std::string& input, Dice& dice) {
  const ZipReader archive(write_file("archive", input), input.size());
  std::vector<ZipMember> members;
  for (const std::string& name : archive.names()) {
    archive.read(members.size(),
                 [&](InputFile& file) { members.push_back({name, file.read_text(file.size(), "it")}); });
  }
  if (members.empty()) return input;
  // The first is PyTorch's pickle.
  ZipMember& member = dice.one_in(2) ? members.front() : dice.pick(members);
  std::string& part = dice.one_in(16) ? member.name : member.text;
  part = mutate_bytes(part);
  write_zip("archive", members);
  return read_bytes("archive");
}

Target archive_target(const std::string& name, State (*read)(const std::filesystem::path&),
                      void (*write)(const std::filesystem::path&, const State&)) {
  const auto run = [read](const std::string& input) {
    for (const NamedTensor& array : read(write_file("given", input))) touch(array.tensor);
  };
  const auto seeds = [write] {
    write("seed", sample_arrays());
    return std::vector{read_bytes("seed")};
  };
  return {name, run, seeds, mutate_archive, true};
}

/// With the format of before version 1.6 too, which is no archive.
Target pth_target() {
  Target target = archive_target("pth", read_pth, write_pth);
  target.seeds = [zipped = target.seeds] {
    std::vector<std::string> seeds = zipped();
    seeds.push_back(
        "\x80\2\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\2M\xe9\3.\x80\2}."
        "\x80\2}U\5modelccollections\nOrderedDict\n)Rq\0U\1wctorch._utils\n_rebuild_tensor_v2\n"
        "((U\7storagectorch\nBFloat16Storage\nU\1kU\3cpuK\3NtQK\1K\2\x85K\1\x85\x89}tRss."
        "\x80\2]U\1ka.\3\0\0\0\0\0\0\0abcdef"s);
    return seeds;
  };
  return target;
}

void run_table(const std::string& input) {
  const std::filesystem::path path = write_file("given.csv", input);
  attempt([&] { touch(read_csv(path, {.type = input.size() % 2 == 0 ? DType::float32 : DType::int16})); });
  DataOptions options{.target = preview_table(path).columns.back().name};
  if (input.size() % 3 == 0) options.window = 2;
  const Dataset data = load_data(path, options);
  touch(data.inputs);
  options.model = new_model("flatten dense:1", data);
  options.needs_targets = false;
  load_data(path, options);
}

std::vector<std::string> table_seeds() {
  return {sample_table(), "Title\n\n1,5;-2;3e2\r\n1.234,5;inf;7\r\n",
          "<DATE>\t<TIME>\t<CLOSE>\n2024.01.02\t10:00\t1.5\n2024.01.02\t10:01\t1.6\n2024.01.02\t10:02\t1.4\n"
          "2024.01.02\t10:03\t1.7\n2024.01.02\t10:05\t1.8\n",
          "when y\n31-Jan-24 1\n\"February 1, 2024 1:05:07.25 pm +01:00\" 2\n02/03/2024T00:00Z 3\n",
          "\xff\xfe"
          "a\0,\0b\0\n\0"
          "1\0,\0"
          "2\0"s};
}

}  // namespace

std::string sample_table() {
  std::string text = "day,town,rooms,price\n";
  for (int row = 1; row <= 12; ++row) {
    text += fmt::format("2024-01-{:02},{},{},{}.5\n", row, row % 2 == 0 ? "Bath" : "\"Ely, east\"",
                        row == 3 ? "NA" : std::to_string(row % 4), row * 7 % 11);
  }
  return text;
}

std::vector<Target> file_targets() {
  return {{"npy", std::bind_front(run_array, read_npy), npy_seeds, {}, true},
          {"idx", std::bind_front(run_array, read_idx), idx_seeds, {}, true},
          archive_target("npz", read_npz, write_npz),
          pth_target(),
          {"table", run_table, table_seeds}};
}

}  // namespace weft::fuzz
