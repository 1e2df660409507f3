# Writes `source`, a C++ file that defines `embedded_file` for the text files in the list `files`.

set(entries "")
foreach(path IN LISTS files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "  if (name == \"${name}\") return")
  # Visual C++ takes a long text only in pieces.
  string(LENGTH "${text}" length)
  foreach(start RANGE 0 ${length} 16000)
    string(SUBSTRING "${text}" ${start} 16000 piece)
    string(APPEND entries " R\"weft_embedded(${piece})weft_embedded\"")
  endforeach()
  string(APPEND entries ";\n")
endforeach()
file(WRITE ${source} "#include \"studio/assets.h\"

std::string_view weft::studio::embedded_file(std::string_view name) {
${entries}  return {};
}
")
