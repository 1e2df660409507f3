#pragma once

#include <array>
#include <string_view>

#include "weft/dtype.h"

// What PyTorch's pickles call things.
namespace weft::pth {

struct StorageClass {
  std::string_view name;
  DType type;
};

constexpr std::array<StorageClass, 9> typed_storages{{{"torch.BoolStorage", DType::boolean},
                                                      {"torch.ByteStorage", DType::uint8},
                                                      {"torch.CharStorage", DType::int8},
                                                      {"torch.ShortStorage", DType::int16},
                                                      {"torch.IntStorage", DType::int32},
                                                      {"torch.LongStorage", DType::int64},
                                                      {"torch.HalfStorage", DType::float16},
                                                      {"torch.FloatStorage", DType::float32},
                                                      {"torch.DoubleStorage", DType::float64}}};
constexpr std::string_view bfloat16_storage = "torch.BFloat16Storage";
/// Bytes, for the types that have no class. A tensor on them is made by `rebuild_with_type`.
constexpr std::string_view untyped_storage = "torch.storage.UntypedStorage";

constexpr std::string_view ordered_dict = "collections.OrderedDict";
/// Of a storage, an offset, sizes, strides, whether it needs gradients, and hooks.
constexpr std::string_view rebuild = "torch._utils._rebuild_tensor_v2";
/// Of the same, and then a type.
constexpr std::string_view rebuild_with_type = "torch._utils._rebuild_tensor_v3";

}  // namespace weft::pth
