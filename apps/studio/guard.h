#pragma once

#include <optional>
#include <string>
#include <string_view>

// What keeps other sites, and other users of the machine, from driving the studio.
namespace weft::studio {

/// Throws unless `host` is a loopback name, and `origin`, if there is one, is just that host. Any port will do, since a
/// tunnel may have its own.
void require_own_site(std::string_view host, const std::optional<std::string>& origin);

/// Takes the same time wherever the two differ.
void require_token(std::string_view given, std::string_view token);

/// The page loads nothing from elsewhere, runs no text as code, and cannot be framed. React Flow sets styles inline.
constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; worker-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

}  // namespace weft::studio
