# The C API, as a shared library that holds the engine and exports nothing else.

file(GLOB c_api_sources CONFIGURE_DEPENDS src/abi/*.cpp)
weft_units(c_api_sources ${c_api_sources})
add_library(weft_c SHARED ${c_api_sources})
add_library(weft::c ALIAS weft_c)
set_target_properties(weft_c PROPERTIES EXPORT_NAME c DEFINE_SYMBOL WEFT_C_EXPORTS CXX_VISIBILITY_PRESET hidden)
target_include_directories(weft_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(weft_c PRIVATE weft weft_internal)
if(WIN32)
  set_target_properties(weft_c PROPERTIES PREFIX "")
else()
  # The standard library's templates would be exported too, and some of those keep a library from ever being unloaded.
  file(CONFIGURE OUTPUT c-api.map CONTENT "{ global: weft_*; local: *; };\n")
  target_link_options(weft_c PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/c-api.map)
endif()
add_dependencies(weft_product weft_c)
install(TARGETS weft_c EXPORT weft-targets)
