#include "setup/given_labels.h"

#include "base/error.h"
#include "data/image_list.h"
#include "data/labels.h"

namespace nnfuzz {
namespace {

// The class of each image. A few labels cannot show a sorted order, so names need a list of
// classes.
std::vector<int32_t> classes_of(const std::vector<ListedImage>& images, const std::string& file,
                                const DataOptions& options, Console& console) {
  StoredLabels stored;
  for (const ListedImage& image : images) {
    // csv_cell puts a quote before what a spreadsheet would run.
    const std::string text = image.label.substr(image.label.starts_with('\'') ? 1 : 0);
    if (options.class_names.empty() && !label_number(text)) {
      throw InputError(
          "{}: line {} has the label {:?}, and the models' classes have no names; give its number "
          "from 0 to {}, or list the names with --classes",
          file, image.line, text, options.classes - 1);
    }
    stored.values.push_back(stored.intern(text, image.line));
  }
  return map_labels(std::move(stored), options, file, console).values;
}

}  // namespace

std::map<uint32_t, int32_t> read_given_labels(const std::vector<std::string>& files,
                                              const DataReader& reader, DataOptions options,
                                              int classes, Console& console) {
  const std::vector<std::string>& own = reader.info().class_names;
  options.class_names = own.empty() ? options.all_class_names() : own;
  options.added_classes.clear();
  options.names_are_hints = false;
  options.classes = classes;
  std::map<uint32_t, int32_t> all;
  for (const std::string& file : files) {
    if (!options.parts.label && !reader.info().labelled) {
      throw InputError(
          "{}: only marks the images that are labelled, since boxes, masks and tags go in the "
          "data; save their labels beside the images, in any format that nnfuzz reads",
          file);
    }
    const std::vector<ListedImage> images = read_image_list(file, reader, true);
    if (images.empty()) console.warn(file + ": has no labels yet; fill in its `label` column");
    const std::vector<int32_t> labels = options.parts.label
                                            ? classes_of(images, file, options, console)
                                            : std::vector<int32_t>(images.size());
    for (size_t i = 0; const ListedImage& image : images) {
      const int32_t label = labels[i++];
      if (all.try_emplace(image.row, label).first->second != label)
        throw InputError(
            "{}: line {} gives the image in row {} another label than it has already; keep one",
            file, image.line, image.row);
    }
  }
  return all;
}

}  // namespace nnfuzz
