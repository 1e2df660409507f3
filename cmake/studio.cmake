# Adds the studio to the program: its server, and its page and templates as embedded text.

if(WIN32)
  # Here it is one header.
  find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
  add_library(httplib INTERFACE IMPORTED)
  target_include_directories(httplib INTERFACE ${HTTPLIB_INCLUDE_DIR})
  target_link_libraries(httplib INTERFACE ws2_32)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  add_library(httplib ALIAS PkgConfig::httplib)
endif()
find_program(NPM NAMES npm.cmd npm REQUIRED)

set(web ${PROJECT_SOURCE_DIR}/apps/studio/web)
set(bundle ${PROJECT_BINARY_DIR}/studio)
set(page ${bundle}/index.html ${bundle}/studio.js ${bundle}/studio.css ${bundle}/layout.js)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${web}/src/*)
file(GLOB templates CONFIGURE_DEPENDS apps/studio/templates/*.weft examples/designs/fractal.weft)

add_custom_command(
  OUTPUT ${web}/node_modules/.package-lock.json
  COMMAND ${NPM} ci --no-audit --no-fund --loglevel error
  DEPENDS ${web}/package-lock.json
  WORKING_DIRECTORY ${web}
  COMMENT "Installing the studio's npm packages"
  VERBATIM)
add_custom_command(
  OUTPUT ${page} ${bundle}/licences.txt
  COMMAND ${NPM} run --silent build -- ${bundle}
  DEPENDS ${web}/node_modules/.package-lock.json ${web}/build.js ${page_sources}
  WORKING_DIRECTORY ${web}
  COMMENT "Bundling the studio's page"
  VERBATIM)
add_custom_command(
  OUTPUT ${bundle}/embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -D "files=${page};${templates}" -D source=${bundle}/embedded_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed-files.cmake
  DEPENDS ${page} ${templates} cmake/embed-files.cmake
  VERBATIM)

file(GLOB studio_sources CONFIGURE_DEPENDS apps/studio/*.cpp)
weft_keep_own_system(studio_sources)
add_library(weft_studio OBJECT ${studio_sources} ${bundle}/embedded_files.cpp)
target_include_directories(weft_studio PRIVATE apps)
target_link_libraries(weft_studio PRIVATE weft weft_internal httplib PNG::PNG)
# Most of a handler's compile time goes to the JSON library, so they are compiled in groups, and lightly optimized.
set_target_properties(weft_studio PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
set_source_files_properties(apps/studio/server.cpp ${bundle}/embedded_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(weft_studio PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
target_compile_options(weft_studio PRIVATE ${fuzzer_coverage})
target_link_libraries(weft_cli PRIVATE weft_studio)
install(FILES ${bundle}/licences.txt DESTINATION share/doc/weft/licences RENAME studio.txt)
