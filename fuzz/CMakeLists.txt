# The objects are a target in every build, so that the linter knows how to compile them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
weft_use_onnx_messages(${sources})
weft_units(sources ${sources})
add_library(weft_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(weft_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_compile_definitions(weft_fuzz_targets PRIVATE WEFT_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_fuzz_targets PRIVATE weft weft_internal)

if(WEFT_FUZZERS)
  add_executable(weft_fuzz EXCLUDE_FROM_ALL $<FILTER:$<TARGET_OBJECTS:weft_cli>,EXCLUDE,/main\\.cpp>)
  set_target_properties(weft_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(weft_fuzz PRIVATE weft_fuzz_targets weft_studio weft protobuf::libprotobuf)
  target_link_options(weft_fuzz PRIVATE -fsanitize=fuzzer
                      LINKER:--wrap=_Znwm,--wrap=_ZnwmSt11align_val_tRKSt9nothrow_t)
endif()
