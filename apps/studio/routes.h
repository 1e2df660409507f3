#pragma once

#include "studio/api.h"

namespace weft::studio {

struct Studio;

/// Handlers run on several threads at once, and throw what goes wrong.
using Handler = Json(Studio& studio, const Fields& request);

/// `route` is what follows "/api/". Throws if there is no such route.
Handler* handler_for(std::string_view route, bool is_post);

// catalogue.cpp
Handler describe_catalogue;
// checking.cpp
Handler check_subject;
// folder.cpp
Handler list_files;
// document_routes.cpp
Handler describe_session, create_document, open_document, get_document, autosave_document, save_document,
    list_revisions, get_revision, discard_document;
// export.cpp
Handler give_new_head, export_file;
// devices.cpp
Handler describe_devices;
// running.cpp
Handler run_set, save_outputs;
// tickets.cpp
Handler cancel_work;
// values.cpp
Handler describe_value, get_window, get_image, save_value;
// data.cpp
Handler list_data, describe_data;
// tables.cpp
Handler describe_columns;
// trainings.cpp
Handler list_trainings, start_training, get_training, pause_training, stop_training, continue_training, forget_training;
// testing.cpp
Handler test_model;
// prediction.cpp
Handler predict_row, paint_picture;

}  // namespace weft::studio
