#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>

#include "backend/backend.h"
#include "warrior/buffers.h"

namespace weft::warrior {

/// Runs formulas on buffers, compiling each once for each set of sizes.
///
/// A formula is a function that takes a `Tensor` for each array and then its settings, and gives new values to those
/// that it takes by mutable reference. Arrays may share a buffer: all are read first, and then written in order.
///
/// This is `compile` with less to check. A call binds addresses alone, and takes a few tens of nanoseconds.
class Plans {
 public:
  explicit Plans(Device device) : device_(std::move(device)) {}

  template <auto formula, std::size_t count, class... Settings>
  void run(const Array (&arrays)[count], Settings... settings) {
    static_assert(count <= most_arrays && sizeof...(Settings) <= most_settings);
    run(Adapter<formula, std::make_index_sequence<count>, std::index_sequence_for<Settings...>>::call, arrays,
        {settings...});
  }

 private:
  static constexpr std::size_t most_arrays = 6, most_settings = 2;
  using SettingList = std::array<Index, most_settings>;
  using Body = void (*)(std::span<Tensor> arrays, const SettingList& settings);

  template <auto formula, class Arrays, class Settings>
  struct Adapter;
  template <auto formula, std::size_t... array, std::size_t... setting>
  struct Adapter<formula, std::index_sequence<array...>, std::index_sequence<setting...>> {
    static void call(std::span<Tensor> arrays, [[maybe_unused]] const SettingList& settings) {
      formula(arrays[array]..., settings[setting]...);
    }
  };

  /// All that a plan depends on.
  struct Key {
    Body body;
    SettingList settings;
    std::array<std::int32_t, most_arrays> rows, columns;
    /// For each array, the number of its buffer among the call's different ones.
    std::array<std::uint8_t, most_arrays> inputs;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept;
  };

  void run(Body body, std::span<const Array> arrays, const SettingList& settings);
  Executable& add(const Key& key, std::span<const Array> arrays);
  ir::Program capture(const Key& key, std::span<const Array> arrays) const;

  Device device_;
  std::unordered_map<Key, std::unique_ptr<Executable>, KeyHash> executables_;
  std::size_t bytes_ = 0;
};

}  // namespace weft::warrior
