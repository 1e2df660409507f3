#include "cli/profile.h"

#include <nlohmann/json.hpp>

#include "cli/listing.h"
#include "cli/output.h"
#include "core/fail.h"

namespace weft::cli {

void print_profile(const Profile& profile, bool json) {
  std::vector<Line> lines{
      {"node", "operator", fmt::format("{:>10}{:>8}{:>9}{:>15}", "time, us", "share", "GFLOP/s", "bytes")}};
  const bool has_many_graphs = !profile.nodes.empty() && profile.nodes.back().graph > 0;
  bool has_idle_node = false;
  for (const NodeProfile& node : profile.nodes) {
    const double gigaflops = node.seconds > 0 ? node.flops / node.seconds / 1e9 : 0;
    if (json) {
      print_record({{"node", node.id},
                    {"operator", node.operator_name},
                    {"graph", node.graph},
                    {"us", node.seconds * 1e6},
                    {"flops", node.flops},
                    {"gflops", gigaflops},
                    {"bytes", node.bytes}});
    }
    has_idle_node |= node.bytes == 0;
    lines.push_back({has_many_graphs ? fmt::format("{}/{}", node.graph + 1, node.id) : node.id, node.operator_name,
                     node.bytes == 0 ? fmt::format("{:>10}", "-")
                                     : fmt::format("{:>10.1f}{:>7.1f}%{:>9.1f}{:>15.0f}", node.seconds * 1e6,
                                                   100 * node.seconds / profile.seconds, gigaflops, node.bytes)});
  }
  if (json) return print_record({{"median_us", profile.seconds * 1e6}, {"device", "cpu"}});
  lines.push_back({"the whole call", "", fmt::format("{:>10.1f}", profile.seconds * 1e6)});
  print(table_of(lines, lines.front().size()));
  if (has_idle_node) tell("A node with - needs no work, or shares a kernel with a node that has figures\n");
}

}  // namespace weft::cli
