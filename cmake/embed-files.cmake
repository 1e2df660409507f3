# Writes `source`, a C++ file that defines `embedded_file` for the text files in the list `files`.

set(entries "")
foreach(path IN LISTS files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "  if (name == \"${name}\") return R\"weft_embedded(${text})weft_embedded\";\n")
endforeach()
file(WRITE ${source} "#include \"studio/assets.h\"

std::string_view weft::studio::embedded_file(std::string_view name) {
${entries}  return {};
}
")
