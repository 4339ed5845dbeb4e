#include "runtime/ort/location.h"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <regex>

#include "base/error.h"
#include "base/text.h"
#include "runtime/worker/process.h"

namespace nnfuzz {
namespace {

constexpr std::string_view kWhatToGive =
    "give a libonnxruntime.so, or a Python that has the onnxruntime package";
constexpr std::string_view kBundled = "lib/nnfuzz/";
constexpr std::string_view kPackaged = "lib*/python3*/*-packages/onnxruntime/capi/";

std::vector<fs::path> files_matching(const fs::path& folder, std::string_view pattern) {
  static const std::regex special(R"([\\*?\[])");
  const std::string whole =
      fmt::format("{}/{}", std::regex_replace(folder.string(), special, R"(\$&)"), pattern);
  glob_t found{};
  glob(whole.c_str(), 0, nullptr, &found);
  std::vector<fs::path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

// The newest in the first of these subfolders that has any. Empty if none does.
fs::path library_under(const fs::path& folder, std::initializer_list<std::string_view> subfolders) {
  for (const std::string_view subfolder : subfolders) {
    const auto files = files_matching(folder, fmt::format("{}libonnxruntime.so*", subfolder));
    if (files.empty()) continue;
    return std::ranges::max(files, [](const fs::path& a, const fs::path& b) {
      return strverscmp(a.filename().c_str(), b.filename().c_str()) < 0;
    });
  }
  return {};
}

// Empty if it has no such package. The package is not imported, which would take half a second.
fs::path package_of(const std::string& python) {
  const std::string printed =
      printed_by({python, "-c",
                  "import sys; sys.path = [path for path in sys.path if path]\n"
                  "from importlib.util import find_spec\n"
                  "print(find_spec('onnxruntime').submodule_search_locations[0])"});
  return split(trim(printed), '\n').back();
}

fs::path library_at(const std::string& place, std::string_view source) {
  const auto refuse = [&](std::string_view cause, std::string_view fix = kWhatToGive) {
    return InputError("{} {}: {}; {}", source, place, cause, fix);
  };
  std::error_code unreadable;
  if (fs::is_directory(place, unreadable)) {
    fs::path found =
        library_under(place, {"", "capi/", "onnxruntime/capi/", kPackaged, "lib*/", kBundled});
    if (const fs::path python = fs::path(place) / "python3"; found.empty() && fs::exists(python))
      return library_at(python.string(), source);
    if (found.empty()) throw refuse("holds no ONNX Runtime");
    return found;
  }
  const std::string name = fs::path(place).filename().string();
  const bool exists = fs::exists(place, unreadable);
  if (!exists && !(name == place && name.starts_with("python"))) throw refuse("no such file");
  if (name.find(".so") != std::string::npos || (exists && access(place.c_str(), X_OK) != 0))
    return place;
  const fs::path package = package_of(exists ? fs::absolute(place).string() : place);
  if (package.empty()) {
    throw refuse("is not a Python with the onnxruntime package",
                 "install that with its pip, or give a libonnxruntime.so");
  }
  const fs::path found = library_under(package, {"capi/"});
  if (found.empty()) {
    throw refuse(fmt::format("its package in {} has no libonnxruntime.so", package.string()),
                 "upgrade it to onnxruntime 1.20 or later");
  }
  return found;
}

// That of the program, and then that of its libraries, which differs for a program in a checkout.
std::vector<fs::path> own_prefixes() {
  Dl_info standard_library{};
  dladdr(reinterpret_cast<void*>(&std::terminate), &standard_library);
  return {fs::read_symlink("/proc/self/exe").parent_path().parent_path(),
          fs::path(standard_library.dli_fname).parent_path().parent_path()};
}

}  // namespace

fs::path find_onnxruntime(const std::string& place) {
  if (!place.empty()) return library_at(place, "ONNX Runtime");
  if (const char* set = std::getenv("NNFUZZ_ONNXRUNTIME"); set != nullptr && *set != '\0')
    return library_at(set, "NNFUZZ_ONNXRUNTIME");
  for (const fs::path& prefix : own_prefixes()) {
    if (fs::path found = library_under(prefix, {kBundled, kPackaged}); !found.empty()) return found;
  }
  if (const fs::path package = package_of(WorkerProcess::python()); !package.empty()) {
    if (fs::path found = library_under(package, {"capi/"}); !found.empty()) return found;
  }
  throw InputError(
      "ONNX Runtime: is not installed with nnfuzz, or for {}; run `pip install onnxruntime`, or "
      "name one with --onnxruntime",
      WorkerProcess::python());
}

std::vector<fs::path> cuda_libraries_beside(const fs::path& library) {
  const fs::path packages = library.parent_path().parent_path().parent_path();
  std::vector<fs::path> all;
  for (const char* name : {"cudart", "cublasLt", "cublas", "nvrtc", "curand", "cufft", "cudnn"}) {
    std::ranges::copy(files_matching(packages, fmt::format("nvidia/*/lib/lib{}.so.*", name)),
                      std::back_inserter(all));
  }
  return all;
}

}  // namespace nnfuzz
