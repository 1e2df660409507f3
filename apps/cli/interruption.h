#pragma once

namespace weft::cli {

/// From now on, Ctrl-C and SIGTERM only ask for an end. One that comes some seconds after the first ends the process.
void catch_interruptions();
bool is_interrupted();

}  // namespace weft::cli
