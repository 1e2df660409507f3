# Options of the library's sources, in a build with AddressSanitizer.

# Optimizing instrumented code triples its build time, so only the folders that the tests spend their time in get it.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  file(GLOB_RECURSE busy_sources src/core/*.cpp src/compiler/*.cpp src/backend/cpu/*.cpp)
  set_property(SOURCE ${busy_sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
  # With a branch at each step of its unrolled loops, this one file would take longer than all the rest.
  set_property(SOURCE src/backend/cpu/simd.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined
               $<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-outline-instrumentation>)
endif()

# A fuzzer steers by the code that reads input. Counting the kernels' branches would only slow it down.
set(fuzzer_coverage $<$<BOOL:${WEFT_FUZZERS}>:-fsanitize=fuzzer-no-link>)
file(GLOB_RECURSE reading_sources src/io/*.cpp src/ops/*.cpp src/model/*.cpp src/data/*.cpp src/train/*.cpp
                                  src/exchange/*.cpp)
set_property(SOURCE ${reading_sources} APPEND PROPERTY COMPILE_OPTIONS ${fuzzer_coverage})
# The fuzzers link the rest of the program, for the studio's sake.
set_property(SOURCE apps/cli/main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ${WEFT_FUZZERS})
