#pragma once

#include <string>
#include <string_view>

// What a design keeps of an ONNX file only so that export can put it back.
namespace weft::onnx_notes {

// In `Node::notes`, for an operator that the catalogue lacks. The node is named "DOMAIN::TYPE", and its inputs are
// ONNX's, in order. Its results are "ID", "ID:1" and so on.
/// Empty for ONNX's own.
constexpr std::string_view domain = "onnx.domain";
/// The version of that domain, in decimal.
constexpr std::string_view opset = "onnx.opset";
/// The `NodeProto`, through `to_hex`. Its inputs' and outputs' names are the original file's.
constexpr std::string_view node = "onnx.node";

// In `Design::metadata`, beside the file's `metadata_props`, which keep their own keys.
constexpr std::string_view prefix = "onnx.";
constexpr std::string_view doc_string = "onnx.doc_string";
constexpr std::string_view model_domain = "onnx.domain";
/// In decimal.
constexpr std::string_view model_version = "onnx.model_version";
/// Followed by an output's name: its `TypeProto`, through `to_hex`. Only for a graph whose types checking may not find.
constexpr std::string_view output_type = "onnx.output_type.";

std::string to_hex(std::string_view bytes);
/// Throws on anything but pairs of hexadecimal digits.
std::string from_hex(std::string_view text);

}  // namespace weft::onnx_notes
