#include "weft/io/safetensors.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "io/stored_array.h"

namespace weft {
namespace {

using Json = nlohmann::json;

// The format's own limit.
constexpr std::uint64_t max_header_bytes = 100'000'000;
constexpr int length_width = 8;
constexpr std::string_view metadata_key = "__metadata__";

using TypeCode = std::pair<DType, std::string_view>;
constexpr std::array<TypeCode, 12> type_codes{{{DType::boolean, "BOOL"},
                                               {DType::uint8, "U8"},
                                               {DType::int8, "I8"},
                                               {DType::uint16, "U16"},
                                               {DType::int16, "I16"},
                                               {DType::uint32, "U32"},
                                               {DType::int32, "I32"},
                                               {DType::uint64, "U64"},
                                               {DType::int64, "I64"},
                                               {DType::float16, "F16"},
                                               {DType::float32, "F32"},
                                               {DType::float64, "F64"}}};

struct Entry {
  std::string name;
  StoredArray array;
  /// Where its bytes begin and end, counted from the end of the header.
  std::pair<std::uint64_t, std::uint64_t> range;
};

struct Header {
  std::vector<Entry> entries;
  std::map<std::string, std::string> metadata;
};

std::vector<std::uint64_t> whole_numbers(const Json& fields, const char* key) {
  const auto list = fields.find(key);
  if (list == fields.end() || !list->is_array() || !std::ranges::all_of(*list, &Json::is_number_unsigned)) {
    fail("its \"{}\" must be a list of whole numbers", key);
  }
  return list->get<std::vector<std::uint64_t>>();
}

DType parse_type(const Json& fields) {
  const auto field = fields.find("dtype");
  if (field == fields.end() || !field->is_string()) fail("its \"dtype\" must be a string");
  const auto& code = field->get_ref<const std::string&>();
  const auto known = std::ranges::find(type_codes, code, &TypeCode::second);
  if (known == type_codes.end()) fail("the type {} is not supported: save it as F32 or F16", code);
  return known->first;
}

Entry parse_entry(const std::string& name, const Json& fields) try {
  Entry entry{.name = name};
  entry.array.dtype = parse_type(fields);
  for (const std::uint64_t size : whole_numbers(fields, "shape")) add_axis(entry.array.shape, size);
  const auto offsets = whole_numbers(fields, "data_offsets");
  const std::uint64_t bytes = byte_count(entry.array);
  if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] - offsets[0] != bytes) {
    fail("its \"data_offsets\" must span the {} bytes of {}", bytes, describe(entry.array));
  }
  entry.range = {offsets[0], offsets[1]};
  return entry;
} catch (const Error& error) {
  fail("tensor \"{}\": {}", name, error.what());
}

void parse_member(const std::string& name, const Json& value, Header& header) {
  if (name != metadata_key) {
    header.entries.push_back(parse_entry(name, value));
  } else if (value.is_object() && std::ranges::all_of(value, &Json::is_string)) {
    value.get_to(header.metadata);
  } else if (!value.is_null()) {
    fail("its metadata must map strings to strings");
  }
}

// Members are taken one at a time as the parser ends them, since a finished document would hide a repeated name.
Header parse_header(const std::string& text) {
  using Event = Json::parse_event_t;
  Header header;
  std::set<std::string> names;
  std::string name;
  const auto take_member = [&](int depth, Event event, const Json& value) {
    if (depth == 0 && (event == Event::array_start || event == Event::value)) fail("its header is not a JSON object");
    // The library would also go through an object's whole parent when that object ends.
    if (depth > 3 || (depth > 1 && event == Event::object_start))
      fail("its header nests deeper than the format allows");
    if (depth != 1 || event == Event::object_start || event == Event::array_start) return true;
    if (event == Event::key) {
      value.get_to(name);
      if (!names.insert(name).second) fail("its header names \"{}\" twice", name);
      return true;
    }
    parse_member(name, value, header);
    return false;
  };
  try {
    std::ignore = Json::parse(text, take_member);
  } catch (const Json::exception& error) {
    fail("its header is not valid JSON: {:.200}", error.what());
  }
  return header;
}

/// Gives the entries in the file's order, having checked that they cover the rest of it exactly.
Header read_tensor_list(InputFile& file) {
  const auto length = file.read_number(length_width, std::endian::little, "the header's length");
  if (length > max_header_bytes) {
    fail("it is not a safetensors file: its header claims {} bytes, past the limit of {}", length, max_header_bytes);
  }
  Header header = parse_header(file.read_text(length, "the header"));

  std::ranges::sort(header.entries, {}, &Entry::range);
  std::uint64_t end = 0;
  for (const Entry& entry : header.entries) {
    if (entry.range.first != end) {
      fail("tensor \"{}\" starts at byte {}, but the data before it ends at {}", entry.name, entry.range.first, end);
    }
    end = entry.range.second;
  }
  file.require_rest(end, "the tensors");
  return header;
}

using StoredTensor = std::pair<std::string, Tensor>;

std::string header_for(const std::vector<StoredTensor>& tensors, const std::map<std::string, std::string>& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header[std::string(metadata_key)] = metadata;
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const std::uint64_t end = offset + byte_count({tensor.dtype(), tensor.shape()});
    header[name] = {{"dtype", std::ranges::find(type_codes, tensor.dtype(), &TypeCode::first)->second},
                    {"shape", std::vector<Index>(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  while (text.size() % size_of(DType::float64) != 0) text += ' ';
  return text;
}

}  // namespace

Safetensors read_safetensors(const std::filesystem::path& path) {
  return read_file(path, [](InputFile& file) {
    Header header = read_tensor_list(file);
    Safetensors contents{.metadata = std::move(header.metadata)};
    for (const Entry& entry : header.entries) contents.tensors.emplace(entry.name, read_elements(file, entry.array));
    return contents;
  });
}

SafetensorsHeader read_safetensors_header(const std::filesystem::path& path) {
  Header header = read_file(path, read_tensor_list);
  SafetensorsHeader summary{.metadata = std::move(header.metadata)};
  for (const Entry& entry : header.entries) summary.tensors.emplace(entry.name, entry.array);
  return summary;
}

void write_safetensors(const std::filesystem::path& path, const Safetensors& contents) {
  if (contents.tensors.contains(std::string(metadata_key))) {
    fail("cannot write {}: the format reserves the name \"{}\"", path.string(), metadata_key);
  }
  // The format allows no padding between tensors. With the widest elements first, none is needed to align them.
  std::vector<StoredTensor> tensors(contents.tensors.begin(), contents.tensors.end());
  std::ranges::stable_sort(tensors, std::greater{}, [](const auto& named) { return size_of(named.second.dtype()); });

  std::string header;
  try {
    header = header_for(tensors, contents.metadata);
  } catch (const Json::type_error&) {
    fail("cannot write {}: its tensor names and metadata must be valid UTF-8", path.string());
  }
  if (header.size() > max_header_bytes) {
    fail("cannot write {}: a header of {} bytes is past the limit of {}", path.string(), header.size(),
         max_header_bytes);
  }

  AtomicFile file(path);
  file.write(little_endian(header.size(), length_width));
  file.write(header);
  for (const auto& [name, tensor] : tensors) write_elements(file, tensor);
  file.commit();
}

}  // namespace weft
