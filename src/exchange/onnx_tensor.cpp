#include "exchange/onnx_tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "core/text.h"
#include "io/confined_path.h"
#include "io/stored_array.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

/// By ONNX's number. Those that we have are spelt as `name_of` spells them.
constexpr auto type_names = std::to_array<std::string_view>(
    {"undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
     "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
     "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
     "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"});

/// A few bytes can claim any number of zeros, so what a sparse tensor may grow to is limited.
constexpr Index max_sparse_elements = Index{1} << 26;

Shape shape_of(const google::protobuf::RepeatedField<std::int64_t>& sizes) {
  Shape shape;
  for (const Index size : sizes) {
    if (size < 0) fail("an axis has the size {}", size);
    add_axis(shape, static_cast<std::uint64_t>(size));
  }
  return shape;
}

std::uint64_t parse_count(const onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  const std::optional<std::uint64_t> count = number_from<std::uint64_t>(text);
  if (!count) {
    fail("its external data has the {} \"{}\", which is not a count of bytes", entry.key(), text);
  }
  return *count;
}

Tensor read_external(const onnx::TensorProto& stored, const ArrayHeader& array, const fs::path& folder) {
  if (folder.empty()) fail("its data is in another file, and there is no folder to look in");
  std::string location;
  std::uint64_t offset = 0;
  const std::uint64_t needed = byte_count(array);
  for (const auto& entry : stored.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = parse_count(entry);
    if (entry.key() == "length" && parse_count(entry) != needed) {
      fail("its external data has the length {}, but {} takes {} bytes", entry.value(), describe(array), needed);
    }
  }
  const fs::path path = path_inside(folder, location);
  if (!fs::is_regular_file(path)) fail("its external data \"{}\" is not a file", location);
  const std::uint64_t size = fs::file_size(path);
  if (offset > size || needed > size - offset) {
    fail("it needs {} bytes from offset {} of \"{}\", which has only {}", needed, offset, location, size);
  }
  Tensor tensor = Tensor::uninitialized(array.shape, array.dtype);
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(tensor.mutable_bytes().data()), static_cast<std::streamsize>(needed));
  if (!file) fail("its external data \"{}\" cannot be read", location);
  return tensor;
}

/// A narrow type is stored in the low bytes of a wider one.
template <class T>
Tensor read_list(const google::protobuf::RepeatedField<T>& values, const ArrayHeader& array) {
  if (values.size() != array.shape.elements()) fail("{} values cannot fill {}", values.size(), describe(array));
  Tensor tensor = Tensor::uninitialized(array.shape, array.dtype);
  const std::size_t width = size_of(array.dtype);
  std::byte* next = tensor.mutable_bytes().data();
  for (const T value : values) {
    std::memcpy(next, &value, width);
    next += width;
  }
  return tensor;
}

Tensor read_stored(const onnx::TensorProto& stored, const ArrayHeader& array, const fs::path& folder) {
  if (stored.data_location() == onnx::TensorProto::EXTERNAL) return read_external(stored, array, folder);
  if (stored.has_raw_data()) {
    const auto bytes = std::as_bytes(std::span(stored.raw_data()));
    if (bytes.size() != byte_count(array)) fail("{} bytes cannot fill {}", bytes.size(), describe(array));
    return Tensor::from_bytes(bytes, array.shape, array.dtype);
  }
  switch (array.dtype) {
    case DType::float32: return read_list(stored.float_data(), array);
    case DType::float64: return read_list(stored.double_data(), array);
    case DType::int64: return read_list(stored.int64_data(), array);
    case DType::uint32:
    case DType::uint64: return read_list(stored.uint64_data(), array);
    default: return read_list(stored.int32_data(), array);
  }
}

}  // namespace

std::optional<DType> dtype_from_onnx(Index number) { return dtype_named(onnx_type_name(number)); }

int onnx_number_of(DType type) {
  return static_cast<int>(std::ranges::find(type_names, name_of(type)) - type_names.begin());
}

std::string onnx_type_name(Index number) {
  if (number < 0 || number >= std::ssize(type_names)) return fmt::format("number {}", number);
  return std::string(type_names[static_cast<std::size_t>(number)]);
}

Tensor tensor_from_onnx(const onnx::TensorProto& stored, const fs::path& folder) {
  const std::optional<DType> type = dtype_from_onnx(stored.data_type());
  if (!type) fail("the element type {} is not supported", onnx_type_name(stored.data_type()));
  if (stored.has_segment()) fail("tensors in segments are not supported");
  const DeviceScope on_host(host_device());
  ArrayHeader array;
  array.dtype = *type;
  array.shape = shape_of(stored.dims());
  Tensor tensor = read_stored(stored, array, folder);
  // Files may hold any nonzero byte for true, but C++ may not.
  if (*type == DType::boolean) {
    for (std::byte& byte : tensor.mutable_bytes()) byte = std::min(byte, std::byte{1});
  }
  return tensor;
}

Tensor tensor_from_onnx(const onnx::SparseTensorProto& stored, const fs::path& folder) {
  const DeviceScope on_host(host_device());
  const Shape shape = shape_of(stored.dims());
  if (shape.elements() > max_sparse_elements) {
    fail("a sparse tensor may have {} elements, but {} has {}", max_sparse_elements, shape, shape.elements());
  }
  const Tensor values = tensor_from_onnx(stored.values(), folder);
  const Tensor indices = tensor_from_onnx(stored.indices(), folder);
  const Index count = values.elements();
  const bool flat = indices.shape() == Shape{count};
  if (indices.dtype() != DType::int64 || (!flat && indices.shape() != Shape{count, shape.rank()})) {
    fail("{} sparse values need int64 indices [{}] or [{}, {}], not {} {}", count, count, count, shape.rank(),
         indices.dtype(), indices.shape());
  }
  const Shape sizes = flat ? Shape{shape.elements()} : shape;
  const std::size_t width = size_of(values.dtype());
  Tensor tensor = Tensor::uninitialized(shape, values.dtype());
  const std::span<std::byte> target = tensor.mutable_bytes();
  std::ranges::fill(target, std::byte{0});
  const Index* next = indices.data<Index>().data();
  for (Index entry = 0; entry < count; ++entry) {
    Index position = 0;
    for (const Index size : sizes) {
      const Index index = *next++;
      if (index < 0 || index >= size) fail("the sparse index {} is outside {}", index, shape);
      position = position * size + index;
    }
    std::memcpy(&target[position * width], &values.bytes()[entry * width], width);
  }
  return tensor;
}

onnx::TensorProto tensor_to_onnx(const Tensor& tensor) {
  onnx::TensorProto stored;
  stored.set_data_type(onnx_number_of(tensor.dtype()));
  for (const Index size : tensor.shape()) stored.add_dims(size);
  const Tensor packed = tensor.detached().to_host().contiguous();
  const std::span<const std::byte> bytes = packed.bytes();
  stored.mutable_raw_data()->assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return stored;
}

}  // namespace weft
