#pragma once

#include "studio/devices.h"
#include "studio/documents.h"
#include "studio/running.h"
#include "studio/tickets.h"
#include "studio/trainings.h"

namespace weft::studio {

/// All that lasts from one request to the next. Each part may be used from several threads.
struct Studio {
  explicit Studio(const DeviceOptions& options) : devices(options) {}

  Devices devices;
  Documents documents;
  Results results;
  Tickets tickets;
  Trainings trainings;
  /// The document of the file that the command named, if any.
  std::string first_document;
};

}  // namespace weft::studio
