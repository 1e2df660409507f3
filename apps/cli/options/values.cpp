#include "cli/options/values.h"

namespace weft::cli {

CLI::Option* add_option(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                        const std::function<void(const std::string&)>& take) {
  const auto take_all = [name, take](const CLI::results_t& values) {
    try {
      for (const std::string& text : values) take(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return command.add_option(name, take_all, help)->type_name(value);
}

CLI::Option* add_path(CLI::App& command, const std::string& name, const std::string& value, const std::string& help,
                      std::string& path) {
  return add_option(command, name, value, help, [&path](const std::string& text) {
    if (text.empty()) fail("the name is empty");
    path = text;
  });
}

CLI::Option* add_names(CLI::App& command, const std::string& name, const std::string& help,
                       std::vector<std::string>& names) {
  return add_option(command, name, "A,B,...", help,
                    [&names](const std::string& text) {
                      const std::size_t start = text.find_first_not_of(' ');
                      if (start != std::string::npos)
                        names.push_back(text.substr(start, text.find_last_not_of(' ') + 1 - start));
                    })
      ->delimiter(',')
      ->take_all();
}

}  // namespace weft::cli
