#include <fmt/format.h>

#include "core/hash.h"
#include "exchange/project_parts.h"

namespace weft::project {
namespace {

// The first GUID says that the project is a C++ one.
constexpr std::string_view solution_text = R"(
Microsoft Visual Studio Solution File, Format Version 12.00
# Visual Studio Version 17
VisualStudioVersion = 17.0.31903.59
MinimumVisualStudioVersion = 10.0.40219.1
Project("{{8BC9CEB8-8B4A-11D0-8D11-00A0C91BC942}}") = "{0}", "{0}.vcxproj", "{1}"
EndProject
Global
	GlobalSection(SolutionConfigurationPlatforms) = preSolution
		Debug|x64 = Debug|x64
		Release|x64 = Release|x64
	EndGlobalSection
	GlobalSection(ProjectConfigurationPlatforms) = postSolution
		{1}.Debug|x64.ActiveCfg = Debug|x64
		{1}.Debug|x64.Build.0 = Debug|x64
		{1}.Release|x64.ActiveCfg = Release|x64
		{1}.Release|x64.Build.0 = Release|x64
	EndGlobalSection
EndGlobal
)";

// Visual Studio prescribes this order, and a group of each kind for each configuration.
constexpr std::string_view vcxproj_text = R"xml(<?xml version="1.0" encoding="utf-8"?>
<Project DefaultTargets="Build" xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <ItemGroup Label="ProjectConfigurations">
{configurations}  </ItemGroup>
  <PropertyGroup Label="Globals">
    <ProjectGuid>{guid}</ProjectGuid>
    <RootNamespace>{name}</RootNamespace>
    <WindowsTargetPlatformVersion>10.0</WindowsTargetPlatformVersion>
  </PropertyGroup>
  <Import Project="$(VCTargetsPath)\Microsoft.Cpp.Default.props" />
{properties}  <Import Project="$(VCTargetsPath)\Microsoft.Cpp.props" />
  <ImportGroup Label="ExtensionSettings" />
{sheets}  <PropertyGroup Label="UserMacros" />
{definitions}  <ItemGroup>
    <ClCompile Include="main.cpp" />
  </ItemGroup>
  <ItemGroup>
    <ClInclude Include="model.h" />
  </ItemGroup>
  <Import Project="$(VCTargetsPath)\Microsoft.Cpp.targets" />
  <ImportGroup Label="ExtensionTargets" />
</Project>
)xml";

constexpr std::string_view configuration_text = R"(    <ProjectConfiguration Include="{configuration}|x64">
      <Configuration>{configuration}</Configuration>
      <Platform>x64</Platform>
    </ProjectConfiguration>
)";

constexpr std::string_view properties_text = R"(  <PropertyGroup Condition="{condition}" Label="Configuration">
    <ConfigurationType>Application</ConfigurationType>
    <UseDebugLibraries>{is_debug}</UseDebugLibraries>
    <PlatformToolset>$(DefaultPlatformToolset)</PlatformToolset>
  </PropertyGroup>
)";

constexpr std::string_view sheets_text = R"(  <ImportGroup Condition="{condition}" Label="PropertySheets" />
)";

constexpr std::string_view definitions_text = R"(  <ItemDefinitionGroup Condition="{condition}">
    <ClCompile>
      <WarningLevel>Level3</WarningLevel>
      <Optimization>{optimization}</Optimization>
      <RuntimeLibrary>{runtime}</RuntimeLibrary>
      <LanguageStandard>stdcpp17</LanguageStandard>
    </ClCompile>
    <Link>
      <SubSystem>Console</SubSystem>
    </Link>
  </ItemDefinitionGroup>
)";

/// The same name gives the same one, so that exporting again changes nothing.
std::string guid_for(std::string_view name) {
  Hash hash;
  hash.add(name);
  const std::uint64_t high = hash.value();
  hash.add(high);
  const std::string digits = fmt::format("{:016X}{:016X}", high, hash.value());
  return fmt::format("{{{}-{}-4{}-8{}-{}}}", digits.substr(0, 8), digits.substr(8, 4), digits.substr(13, 3),
                     digits.substr(17, 3), digits.substr(20));
}

/// With the byte-order mark and the line ends that Visual Studio writes.
std::string for_windows(std::string_view text) {
  std::string converted = "\xEF\xBB\xBF";
  for (const char letter : text) converted += letter == '\n' ? "\r\n" : std::string(1, letter);
  return converted;
}

std::string for_each_configuration(std::string_view pattern) {
  std::string text;
  for (const bool is_debug : {true, false}) {
    const std::string_view configuration = is_debug ? "Debug" : "Release";
    text += fmt::format(fmt::runtime(pattern), fmt::arg("configuration", configuration), fmt::arg("is_debug", is_debug),
                        fmt::arg("condition", fmt::format("'$(Configuration)|$(Platform)'=='{}|x64'", configuration)),
                        fmt::arg("optimization", is_debug ? "Disabled" : "MaxSpeed"),
                        fmt::arg("runtime", is_debug ? "MultiThreadedDebug" : "MultiThreaded"));
  }
  return text;
}

}  // namespace

void write_solution(const std::string& name, Folder& folder) {
  const std::string home(solution_folder);
  const std::string guid = guid_for(name);
  folder.write(home + name + ".sln", for_windows(fmt::format(solution_text, name, guid)));
  folder.write(home + name + ".vcxproj",
               for_windows(fmt::format(vcxproj_text, fmt::arg("name", name), fmt::arg("guid", guid),
                                       fmt::arg("configurations", for_each_configuration(configuration_text)),
                                       fmt::arg("properties", for_each_configuration(properties_text)),
                                       fmt::arg("sheets", for_each_configuration(sheets_text)),
                                       fmt::arg("definitions", for_each_configuration(definitions_text)))));
}

}  // namespace weft::project
