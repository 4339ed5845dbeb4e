// Opens a session of ONNX Runtime with nnfuzz's settings.
#pragma once

#include <map>
#include <string>

#include "runtime/ort/library.h"
#include "runtime/ort/session.h"

namespace nnfuzz {

struct OpenSession {
  OrtOwned<OrtSession> session;
  bool partly_on_cpu = false;  // of a session on a GPU
};

// `entries` are more of the runtime's own settings. Throws OrtFailure for a model that cannot be
// loaded, and InputError for a device that cannot be used.
OpenSession open_session(const OrtLibrary& library, const std::string& model,
                         const SessionSettings& settings,
                         const std::map<std::string, std::string>& entries);

}  // namespace nnfuzz
