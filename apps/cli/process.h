#pragma once

#include <string>
#include <vector>

// How the program meets its system. Each system has a file of its own behind these.
namespace weft::cli {

/// Makes the standard streams pass bytes as they are, show UTF-8, and fail with a message.
void prepare_streams();

/// Keeps the heap from using up a limit on addresses, such as `ulimit -v`, with memory that it only reserves.
void prepare_heap();

/// The words after the program's name, in UTF-8, given `main`'s arguments.
std::vector<std::string> words_of_command(int count, char** words);

/// Whether standard error is a terminal.
bool tells_to_terminal();

}  // namespace weft::cli
