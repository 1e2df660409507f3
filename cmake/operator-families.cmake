# Writes the source that gathers the operators' entries and cases. Static initializers would need no list, but the
# linker drops those of a static library.

set(families_source ${PROJECT_BINARY_DIR}/generated/operator_families.cpp)
file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS src/ops/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${operator_sources})

# Defines `std::vector<TYPE> ENDING_in_sources()`, which joins what each NAME_ENDING() gives.
function(weft_gatherer result type ending)
  set(text)
  set(names)
  foreach(source IN LISTS operator_sources)
    file(STRINGS ${source} heads REGEX "^std::vector<${type}> [a-z0-9_]+_${ending}\\(\\)" ENCODING UTF-8)
    string(REGEX MATCHALL "[a-z0-9_]+_${ending}" found "${heads}")
    list(APPEND names ${found})
  endforeach()
  foreach(name IN LISTS names)
    string(APPEND text "std::vector<${type}> ${name}();\n")
  endforeach()
  list(JOIN names ", " names)
  set(${result} "${text}
std::vector<${type}> ${ending}_in_sources() {
  std::vector<${type}> all;
  for (const auto family : {${names}}) {
    for (${type}& each : family()) all.push_back(std::move(each));
  }
  return all;
}
" PARENT_SCOPE)
endfunction()

weft_gatherer(entries Operator entries)
weft_gatherer(cases Case cases)
file(CONFIGURE OUTPUT ${families_source} @ONLY CONTENT [[
#include "ops/families.h"

namespace weft {
@entries@
@cases@
}
]])
