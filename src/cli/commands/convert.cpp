#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "data/dataset.h"
#include "data/writer.h"
#include "flags/model_flags.h"
#include "flags/values.h"

namespace nnfuzz {
namespace {

struct Flags {
  std::string data;
  std::string out;
  std::string size;
  std::string channels;
  std::string classes;
  int label_offset = 0;
  bool crop = false;
  bool force = false;
};

DataOptions options_for(const Flags& flags) {
  if (flags.crop && flags.size.empty())
    throw InputError("--crop: has no size to crop to; add --size");
  DataOptions options = own_data_options(flags.size, flags.classes, flags.label_offset);
  options.framing = flags.crop ? Framing::kCentreCrop : Framing::kStretch;
  options.for_model = false;
  if (!flags.channels.empty()) options.shape.channels = std::stoi(flags.channels);
  return options;
}

std::vector<NamedColumn> columns_of(const Dataset& data) {
  const Samples& samples = data.samples;
  const auto copy = [&samples](size_t i, Pixels image) {
    std::ranges::copy(samples.images[i], image.begin());
  };
  std::vector<NamedColumn> columns = {{"x", ImageStream{data.info.shape, samples.size(), copy}}};
  if (data.info.labelled) {
    columns.push_back({"y", std::vector<int64_t>(samples.labels.begin(), samples.labels.end())});
  }
  if (!samples.names.empty()) columns.push_back({"file", samples.names});
  return columns;
}

int convert(Context& context, const Flags& flags) {
  if (!flags.out.ends_with(".npz"))
    throw InputError("{}: is not named as an .npz file; add .npz", flags.out);
  claim_output_file(flags.out, flags.force);
  const Dataset data = load_data(flags.data, options_for(flags), context.pool, context.console);
  write_npz(flags.out, columns_of(data));

  const DataInfo& info = data.info;
  const std::vector<int32_t>& labels = data.samples.labels;
  const size_t classes = info.labelled ? std::set(labels.begin(), labels.end()).size() : 0;
  std::string text = fmt::format(
      "Wrote {} of {} {} to {}\n", counted(labels.size(), "image"), info.shape.text(),
      info.labelled ? "in " + counted(classes, "class") : "without labels", one_line(flags.out));
  if (info.skipped > 0)
    text += fmt::format("Skipped {}\n", counted(info.skipped, "unreadable image"));
  context.print({{"images", labels.size()},
                 {"skipped_images", info.skipped},
                 {"shape", {info.shape.height, info.shape.width, info.shape.channels}},
                 {"classes", classes},
                 {"class_names", info.class_names},
                 {"out", flags.out}},
                text);
  return kExitOk;
}

}  // namespace

void add_convert(Program& program) {
  Command& command =
      program.add_command("convert", "Save any DATA as one .npz, as nnfuzz reads it",
                          "nnfuzz convert photos/ --size 224 --crop --out photos.npz");
  auto& flags = command.hold<Flags>();
  command.add("DATA", &flags.data, "", "Images, in any form that nnfuzz reads").required();
  command.add("--out", &flags.out, "X.npz", "Where to write x, y and each image's file").required();
  command.add("--size", &flags.size, "HxW", "Resize to this. Default: the first image's size");
  command.add("--channels", &flags.channels, "1|3", "Grey or RGB. Default: as the data is")
      .choices({"1", "3"});
  command.add("--crop", &flags.crop, "",
              "Resize and crop the centre, as --preprocess imagenet does");
  command.add("--classes", &flags.classes, "FILE", "Class names, one a line, in label order");
  command.add("--label-offset", &flags.label_offset, "N", "Add N to every label");
  command.add("--force", &flags.force, "", "Replace an existing --out");
  command.on_run([&flags](Context& context) { return convert(context, flags); });
}

}  // namespace nnfuzz
