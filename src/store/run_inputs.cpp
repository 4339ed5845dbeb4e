#include "store/run_inputs.h"

#include "base/outputs.h"
#include "base/text.h"
#include "graph/graph.h"

namespace nnfuzz {
namespace {

// Format 1 kept no list, so it is pieced together.
void protect_recorded(const RunStore& store) {
  RunSettings settings = store.settings();
  std::vector<FileRecord> models{settings.search.generator};
  for (const ModelRecord* model : settings.models()) models.push_back(model->file);
  for (const FileRecord& model : models) {
    const fs::path file = store.folder().locate(model);
    if (file.empty()) continue;
    protect_input(file);
    Graph::protect_weights(file);
  }
  const std::vector<Seed> seeds = store.seeds(false);
  for (const fs::path& data :
       {fs::path(settings.data.absolute), store.folder().path() / settings.data.relative}) {
    const std::string text = data.string();
    protect_input(data);
    protect_input(text.substr(0, text.rfind(':')));  // without a part
    const fs::path root = fs::is_directory(data) ? data : data.parent_path();
    for (const Seed& seed : seeds) {
      if (!seed.name.empty()) protect_input(root / seed.name);
    }
  }
  for (const Job& job : store.jobs()) {
    for (const std::string& word : job.request.command)
      protect_input(word.substr(word.find('=') + 1));
  }
}

}  // namespace

std::string encode_inputs(const RunFolder& folder) {
  std::string bytes = fs::absolute(folder.path()).string();
  for (const std::string& input : protected_inputs()) bytes += '\0' + input;
  return bytes;
}

void protect_run(const RunStore& store) {
  const RunFolder& folder = store.folder();
  for (const fs::path& file : folder.database_files()) protect_input(file);
  protect_input(folder.marks());
  const std::string stored = store.get(stored::kInputs);
  if (stored.empty()) return protect_recorded(store);
  const std::vector<std::string> paths = split(stored, '\0');
  const fs::path home = fs::path(paths[0]).lexically_normal();
  for (const fs::path input : std::span(paths).subspan(1)) {
    protect_input(input);
    protect_input(folder.path() / input.lexically_normal().lexically_relative(home));
  }
}

}  // namespace nnfuzz
