# Generates the classes of ONNX's file format, in the namespace weft::onnx so that a program may link libonnx too.
# It happens while configuring, so that the linter finds the header before anything is built.

if(VCPKG_TOOLCHAIN)
  # CMake's own module does not know of the libraries that a newer Protobuf needs.
  find_package(Protobuf CONFIG REQUIRED)
  get_target_property(Protobuf_PROTOC_EXECUTABLE protobuf::protoc LOCATION)
else()
  find_package(Protobuf REQUIRED)
endif()
find_file(ONNX_PROTO onnx/onnx.proto REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ONNX_PROTO} ${Protobuf_PROTOC_EXECUTABLE})

set(onnx_folder ${PROJECT_BINARY_DIR}/generated)
set(onnx_source ${onnx_folder}/weft_onnx.pb.cc)

file(READ ${ONNX_PROTO} onnx_messages)
string(REPLACE "package onnx;" "package weft.onnx;" onnx_messages "${onnx_messages}")
# An older onnx.proto keeps these as unknown fields. Parsing a message again as one of these reads them either way.
string(APPEND onnx_messages [[
message NewerNodeFields {
  optional string overload = 8;
}
message NewerFunctionFields {
  repeated AttributeProto attribute_proto = 11;
  optional string overload = 13;
}
]])
file(WRITE ${onnx_folder}/fresh/weft_onnx.proto "${onnx_messages}")
execute_process(COMMAND ${Protobuf_PROTOC_EXECUTABLE} --cpp_out=. weft_onnx.proto
                WORKING_DIRECTORY ${onnx_folder}/fresh COMMAND_ERROR_IS_FATAL ANY)
foreach(name weft_onnx.pb.h weft_onnx.pb.cc)
  file(COPY_FILE ${onnx_folder}/fresh/${name} ${onnx_folder}/${name} ONLY_IF_DIFFERENT)
endforeach()

# Lets the given sources of the current folder include <weft_onnx.pb.h>.
function(weft_use_onnx_messages)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<IF:$<CXX_COMPILER_ID:MSVC>,-I,-isystem>${onnx_folder})
endfunction()
