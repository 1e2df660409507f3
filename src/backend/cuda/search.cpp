#include "backend/cuda/search.h"

#include <algorithm>
#include <array>

#include "core/platform.h"

namespace weft::cuda {

std::vector<int> majors_for(int driver_version) {
  std::vector<int> majors;
  for (int major = std::min(newest_major, major_of(driver_version)); major >= oldest_major; --major) {
    majors.push_back(major);
  }
  return majors;
}

std::vector<std::string> places_of(const std::string& file, const std::filesystem::path& first_folder) {
  std::vector<std::string> places;
  if (!first_folder.empty()) places.push_back((first_folder / file).string());
  places.push_back(file);
  // On Linux, NVIDIA's installers use the first, and its conda and pip packages the second. On Windows, CUDA 13 uses
  // the first and CUDA 12 the second.
  constexpr auto folders = is_windows ? std::array{"bin/x64", "bin"} : std::array{"lib64", "lib"};
  for (const std::string& toolkit : {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
                                     std::string(is_windows ? "" : "/usr/local/cuda")}) {
    if (toolkit.empty()) continue;
    for (const char* folder : folders) {
      places.push_back((std::filesystem::path(toolkit) / folder / file).string());
    }
  }
  return places;
}

}  // namespace weft::cuda
