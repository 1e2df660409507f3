#pragma once

#include <gmock/gmock.h>

#include "calls.h"

namespace calls {

/// A context of either library, for a test's length.
class Session {
 public:
  explicit Session(Tier which = cpu, int threads = 1)
      : tier(which), context(which == cpu ? CPU_Init(threads) : DML_Init(nullptr)) {
    EXPECT_NE(context, 0);
  }
  ~Session() { (tier == cpu ? CPU_Shutdown : DML_Shutdown)(context); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  int put(const Values& values) const {
    const int length = static_cast<int>(values.size());
    const int handle = (tier == cpu ? CPU_BufferCreate : DML_BufferCreate)(context, length);
    EXPECT_EQ((tier == cpu ? CPU_BufferWrite : DML_BufferWrite)(context, handle, values.data(), length), 1);
    return handle;
  }

  std::vector<int> put_all(const std::vector<Values>& arrays) const {
    std::vector<int> handles;
    for (const Values& values : arrays) handles.push_back(put(values));
    return handles;
  }

  Values get(int handle, std::size_t length) const {
    Values values(length);
    EXPECT_EQ((tier == cpu ? CPU_BufferRead : DML_BufferRead)(context, handle, values.data(), static_cast<int>(length)),
              1);
    return values;
  }

  int make(const Call& call, const std::vector<int>& handles) const {
    return call.function.on_tier[tier](context, handles.data(), call.numbers.data());
  }

  void expect(const std::vector<int>& handles, const std::vector<Values>& arrays, double tolerance = 1e-11) const {
    for (std::size_t array = 0; array < arrays.size(); ++array) {
      const Values found = get(handles[array], arrays[array].size());
      for (std::size_t at = 0; at < found.size(); ++at)
        ASSERT_NEAR(found[at], arrays[array][at], tolerance) << "buffer " << array << ", element " << at;
    }
  }

  /// Makes a call twice, the second time from its plan, and compares all its buffers with the plain loops'.
  void check(const Call& call, int spare = 0) const {
    SCOPED_TRACE(call.function.name + testing::PrintToString(call.numbers));
    std::vector<Values> arrays = contents_for(call, spare);
    // Its length is the number of units.
    if (call.function.name == "FeedForward") arrays[2].resize(call.lengths[2]);
    const std::vector<int> handles = put_all(arrays);
    for (int time = 0; time < 2; ++time) {
      ASSERT_EQ(make(call, handles), 1);
      call.function.on_loops(arrays.data(), call.numbers.data());
      expect(handles, arrays);
    }
  }

  void check(const std::vector<Call>& list, int spare = 0) const {
    for (const Call& call : list) check(call, spare);
  }

  /// With two arguments in one buffer, both are read before either is written.
  void check_shared(const Call& call, std::size_t first, std::size_t second) const {
    SCOPED_TRACE(call.function.name + testing::PrintToString(std::pair{first, second}));
    std::vector<Values> arrays = contents_for(call);
    Values shared = arrays[arrays[first].size() > arrays[second].size() ? first : second];
    for (double& value : shared) value = std::abs(value);
    arrays[first] = arrays[second] = shared;
    // It would have more units than weights.
    if (call.function.name == "FeedForward") arrays[0].resize(arrays[2].size() * (call.lengths[1] + 1), 0.5);
    if (arrays[first] != arrays[second]) return;
    std::vector<int> handles = put_all(arrays);
    handles[second] = handles[first];
    ASSERT_EQ(make(call, handles), 1);
    call.function.on_loops(arrays.data(), call.numbers.data());
    if (arrays[first] == shared) arrays[first] = arrays[second];
    if (arrays[second] == shared) arrays[second] = arrays[first];
    if (arrays[first] == arrays[second]) expect(handles, arrays);
  }

  const Tier tier;
  const std::int64_t context;
};

/// One small call of each function.
inline std::vector<Call> one_of_each() {
  std::vector<Call> all;
  for (const auto& family : {dense(5, 3, 0), conv(10, 3, 2, 2, 5, 1), pool(9, 3, 2, 5), lstm(3, 2)})
    all.insert(all.end(), family.begin(), family.end());
  return all;
}

}  // namespace calls
