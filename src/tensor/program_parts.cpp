#include "tensor/program_parts.h"

#include <algorithm>
#include <map>

namespace weft {
namespace {

using ir::NodeId;

/// Each array in a parcel starts on a cache line.
constexpr std::size_t parcel_alignment = 64;

std::size_t bytes_of(const ir::Node& node) { return node.shape.elements() * size_of(node.type); }

/// Some of a program's nodes.
struct Part {
  /// Those that it computes or reads, in order.
  std::vector<NodeId> nodes;
  /// The sums that follow it.
  std::vector<NodeId> sums;
  /// What later parts read of its results.
  std::vector<NodeId> kept;
};

/// Each sum comes as early as it can, and every other node in the first part that needs it.
class Division {
 public:
  explicit Division(const Capture& capture) : program_(capture.program), homes_(program_.nodes.size(), none) {
    std::vector<int> sums_before(homes_.size());
    parts.resize(1);
    for (NodeId id = 0; id < program_.size(); ++id) {
      for (const NodeId operand : program_[id].operands)
        sums_before[id] = std::max(sums_before[id], sums_before[operand]);
      if (!std::ranges::binary_search(capture.sums, id)) continue;
      homes_[id] = sums_before[id]++;
      parts.resize(std::max<std::size_t>(parts.size(), sums_before[id] + 1));
      parts[homes_[id]].sums.push_back(id);
    }
    for (int part = 0; part < std::ssize(parts); ++part) fill(part);
  }

  bool comes_from_earlier(NodeId id, int part) const { return homes_[id] != none && homes_[id] < part; }

  std::vector<Part> parts;

 private:
  static constexpr int none = -1;

  void fill(int number) {
    Part& part = parts[number];
    const bool is_last = number + 1 == std::ssize(parts);
    std::vector<bool> needed(homes_.size());
    for (const NodeId sum : part.sums) needed[program_[sum].operands.front()] = true;
    for (const NodeId output : program_.outputs) needed[output] = needed[output] || is_last;
    for (NodeId id = program_.size() - 1; id >= 0; --id) {
      const ir::Primitive& primitive = program_[id].primitive;
      if (!needed[id] && !(is_last && ir::is_effect(primitive))) continue;
      part.nodes.push_back(id);
      if (comes_from_earlier(id, number)) {
        Part& home = parts[homes_[id]];
        if (std::ranges::count(home.sums, id) + std::ranges::count(home.kept, id) == 0) home.kept.push_back(id);
        continue;
      }
      // What costs nothing to make again is not worth keeping.
      if (!ir::is_view(primitive) && !ir::is<ir::Input, ir::Constant, ir::Iota>(primitive)) homes_[id] = number;
      for (const NodeId operand : program_[id].operands) needed[operand] = true;
    }
    std::ranges::reverse(part.nodes);
  }

  const ir::Program& program_;
  /// The part after which each node's value is in memory.
  std::vector<int> homes_;
};

class PartedExecutable : public Executable {
 public:
  explicit PartedExecutable(const Capture& capture)
      : device_(capture.device.value()),
        sum_(capture.sum),
        inputs_(capture.program.input_count),
        outputs_(std::ssize(capture.program.outputs)) {
    const Division division(capture);
    Addresses addresses;
    for (int part = 0; part < std::ssize(division.parts); ++part) add_stage(capture.program, division, part, addresses);
  }

  void run(Bindings bindings) override {
    std::ranges::copy(bindings.subspan(inputs_), stages_.back().bindings.end() - outputs_);
    for (Stage& stage : stages_) {
      std::ranges::copy(bindings.first(inputs_), stage.bindings.begin());
      stage.executable->run(stage.bindings);
      for (const auto& [type, parcel] : stage.parcels) exchange(parcel, type);
    }
  }

  std::size_t bytes() const override {
    std::size_t total = on_host_.size();
    for (const Stage& stage : stages_) total += stage.executable->bytes();
    return total;
  }

 private:
  using Addresses = std::map<NodeId, std::byte*>;

  struct Stage {
    std::unique_ptr<Executable> executable;
    std::vector<std::byte*> bindings;
    /// The arrays to sum afterwards, side by side for each type.
    std::map<DType, std::span<std::byte>> parcels;
  };

  std::byte* allocate(std::size_t bytes) {
    return memory_.emplace_back(std::make_unique<Storage>(device_, std::max(bytes, parcel_alignment)))->data;
  }

  void pack(const ir::Program& whole, const Part& part, Stage& stage, Addresses& addresses) {
    std::map<DType, std::size_t> sizes;
    std::map<NodeId, std::size_t> offsets;
    for (const NodeId sum : part.sums) {
      std::size_t& size = sizes[whole[sum].type];
      offsets[sum] = size;
      size += (bytes_of(whole[sum]) + parcel_alignment - 1) / parcel_alignment * parcel_alignment;
    }
    for (const auto& [type, size] : sizes) {
      stage.parcels[type] = {allocate(size), size};
      // The gaps are summed too.
      device_.backend()->upload(stage.parcels[type].data(), std::vector<std::byte>(size));
      if (!device_.is_host()) on_host_.resize(std::max(on_host_.size(), size));
    }
    for (const auto& [sum, offset] : offsets) addresses[sum] = stage.parcels[whole[sum].type].data() + offset;
  }

  void add_stage(const ir::Program& whole, const Division& division, int number, Addresses& addresses) {
    const Part& part = division.parts[number];
    Stage& stage = stages_.emplace_back();
    stage.bindings.resize(inputs_);
    ir::Program program{.nodes = {}, .outputs = {}, .input_count = whole.input_count};
    std::vector<NodeId> renamed(whole.nodes.size());
    for (const NodeId id : part.nodes) {
      ir::Node node = whole[id];
      if (division.comes_from_earlier(id, number)) {
        renamed[id] = program.add_input(Layout::row_major(node.shape), node.type);
        stage.bindings.push_back(addresses.at(id));
        continue;
      }
      for (NodeId& operand : node.operands) operand = renamed[operand];
      renamed[id] = program.add(std::move(node));
    }

    const auto add_output = [&](NodeId id, std::byte* address) {
      program.outputs.push_back(renamed[id]);
      stage.bindings.push_back(address);
    };
    pack(whole, part, stage, addresses);
    for (const NodeId sum : part.sums) add_output(whole[sum].operands.front(), addresses.at(sum));
    for (const NodeId id : part.kept) add_output(id, addresses[id] = allocate(bytes_of(whole[id])));
    if (&part == &division.parts.back()) {
      for (const NodeId output : whole.outputs) add_output(output, nullptr);
    }
    stage.executable = device_.backend()->load_with_fixed(program, {});
  }

  void exchange(std::span<std::byte> parcel, DType type) {
    if (device_.is_host()) return sum_(parcel, type);
    const std::span<std::byte> copy = std::span(on_host_).first(parcel.size());
    device_.backend()->download(copy, parcel.data());
    sum_(copy, type);
    device_.backend()->upload(parcel.data(), copy);
  }

  Device device_;
  RankSum sum_;
  Index inputs_, outputs_;
  std::vector<std::unique_ptr<Storage>> memory_;
  std::vector<std::byte> on_host_;
  std::vector<Stage> stages_;
};

}  // namespace

std::unique_ptr<Executable> load_in_parts(const Capture& capture) {
  return std::make_unique<PartedExecutable>(capture);
}

}  // namespace weft
