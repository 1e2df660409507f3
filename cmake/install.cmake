# The library, its headers, the manual, and what `find_package(weft)` and pkg-config read.

include(CMakePackageConfigHelpers)

install(TARGETS weft EXPORT weft-targets)
install(DIRECTORY include/weft TYPE INCLUDE)
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION lib/cmake/weft)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/weft-config.cmake.in weft-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION lib/cmake/weft)

if(UNIX)
  configure_file(cmake/weft.pc.in weft.pc.in @ONLY)
  file(GENERATE OUTPUT weft.pc INPUT ${PROJECT_BINARY_DIR}/weft.pc.in)
  install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION lib/pkgconfig)
endif()

# So that the manual's commands work there as in a checkout.
install(DIRECTORY examples DESTINATION share/weft PATTERN __pycache__ EXCLUDE)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/weft)
install(DIRECTORY docs DESTINATION share/doc/weft)

# The licences of the libraries that may be compiled in, as Debian gathers them, and the texts that those refer to.
foreach(package IN ITEMS libcli11-dev libcpp-httplib-dev libcsv-dev libfast-float-dev libfmt-dev libhwy-dev libjpeg-dev
                         libonnx-dev libpng-dev libprotobuf-dev librandom123-dev libzip-dev nlohmann-json3-dev
                         libutf8proc-dev opencl-c-headers zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/weft/licences RENAME ${package}.txt OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/LGPL-2.1
        DESTINATION share/doc/weft/licences OPTIONAL)
