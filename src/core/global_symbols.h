#pragma once

namespace weft {

/// Loads a shared library, if it is there, so that its symbols serve every library that is loaded later.
void make_symbols_global(const char* file);

}  // namespace weft
