#pragma once

#include <optional>
#include <string>

#include "exchange/project_folder.h"
#include "weft/exchange/export.h"

// Users' text reaches only the literals of C++. Every other file has fixed text and `Project::name`.
namespace weft::project {

struct Project {
  /// Of lower-case letters, digits and underscores.
  std::string name;
  /// With its files named from the project's folder.
  Design design;
  /// The set and the values that the program takes unless it is told otherwise.
  std::string set{};
  TextMap variables{};
  /// Whether the program also trains and predicts.
  bool is_trainable = false;
  /// Of a design that was a trained model.
  std::optional<Task> task{};
};

/// design.h and design.cpp.
void write_design_code(const Project& project, Folder& folder);
/// main.cpp and CMakeLists.txt.
void write_program(const Project& project, Folder& folder);

constexpr std::string_view solution_folder = "visual-studio/";
/// The solution's sources and inputs. If a header cannot express the design it writes nothing, and says why.
std::optional<std::string> write_standalone(const std::string& name, const WeightedDesign& weighted,
                                            const ExportOptions& options, Folder& folder);
/// The .sln and .vcxproj files.
void write_solution(const std::string& name, Folder& folder);

}  // namespace weft::project
