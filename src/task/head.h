// A head knows how a model's output tensors are laid out, and reads them.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>

#include "base/error.h"
#include "runtime/description.h"
#include "runtime/trial.h"
#include "task/outputs.h"

namespace nnfuzz {

// What stands for the number of classes where only the outputs on real images could show it.
constexpr int kOpenClasses = 1000;

using Values = std::span<const float>;

bool all_finite(Values values);
inline float logistic(float logit) { return 1 / (1 + std::exp(-logit)); }

// The last columns of a table, from `first` on.
struct Columns {
  int first = 0;
  int all = 0;
  bool planar = false;  // the values run column by column
};

// Some columns of a tensor that has a row for each box or pixel.
struct HeadField {
  int tensor = -1;  // among the head's; negative if there is no such field
  int first = 0;
  int count = 1;
  int columns = 1;   // of the whole tensor
  size_t plane = 0;  // how many rows run column by column; zero if they run row by row

  explicit operator bool() const { return tensor >= 0; }
  size_t place(size_t row, int offset = 0) const {
    const size_t column = first + offset;
    return plane == 0 ? row * columns + column : column * plane + row;
  }
  const float& at(std::span<const Values> values, size_t row, int offset = 0) const {
    return values[tensor][place(row, offset)];
  }
};

// What a field holds: a score for each class, another score, the numbers of a box, its key points,
// or its mask's coefficients. In a field of prototypes, each row is a whole plane if they come
// plane by plane, and else one value.
enum class FieldRole { kClasses, kScore, kPlaces, kPoints, kMaskWeights, kMaskPlane };
constexpr size_t kFieldRoles = 6;

// One image's part of each of a head's tensors.
using ImageValues = std::vector<Values>;

// One of the ways in which outputs of some shapes may be read; see readings.h.
struct Reading {
  // How well it is founded, before any image is seen.
  enum Standing {
    kPossible,  // the shapes allow it
    kLikely,    // they suggest it, and images have to bear it out
    kUsual,     // they and the names are typical of it
    kStated,    // by the user, or by the model's metadata
  };

  std::string name;    // of the head, as in "yolov8"
  std::string decode;  // all of it, as --decode takes it: "yolov8:pixels:centres:scores"
  std::string form;    // that, without what exports of one model differ in, such as units
  Standing standing = kPossible;
};

struct Head {
  virtual ~Head() = default;

  // Why it cannot be the right reading of these images' outputs; empty if it can.
  virtual std::string objection(std::span<const ImageValues> /*images*/) const { return {}; }
  // Whether a model with that head is likely to be fed as this one is.
  virtual bool is_fed_like(std::string_view /*name*/) const { return true; }

  // Learns from a run of its tensors what the graph does not declare. `graph` is null unless ONNX
  // Runtime runs it. Throws InputError.
  virtual void complete(const Trial& /*trial*/, const Graph* /*graph*/,
                        const Signature& /*signature*/, const Preprocess& /*preprocess*/) {}
  // Fills one image of the batch from its part of each tensor, and then of any tapped logits.
  virtual void read(std::span<const Values> values, PredictionBatch& batch, size_t index) const = 0;

  std::vector<std::string> tensors;
  std::string gives;  // "boxes", for a reader
  int classes = 0;
  bool open_classes = false;  // the outputs do not show how many there are, so that is a bound
  size_t width = 0;           // of the scores that it fills; zero if it fills annotations

  // The rest may be left as they are.
  size_t fixed_size = 0;          // of the first tensor, for one image; zero if it varies
  bool dequantized = false;       // integer tensors are read by their scale
  bool batched = true;            // the tensors have a batch axis
  std::string logits;             // the input of a final activation, which a search reads too
  int points = 0;                 // key points of each box
  std::optional<Columns> unread;  // of the first tensor
  std::vector<std::pair<FieldRole, HeadField>> fields;  // for `diagnose` to plant faults in
  bool keeps_rows = false;         // each row of those is the same anchor or pixel for every image
  bool may_be_classifier = false;  // it is one if the data have one label for each image
  bool may_be_features = false;    // only labels could show that its scores are those of classes
  Reading reading;
  // The others that the shapes allow, the likeliest first. Images can tell them apart.
  std::vector<std::shared_ptr<const Head>> rivals;
  std::string usual_preprocess;
  bool is_fed_in_one_way = false;  // by nearly all who use such a head
  std::string score_kind = "logits";
  bool sparse_classes = false;                   // they are counted from 1, as COCO's ids are
  Stated<std::vector<std::string>> class_names;  // unless the model's description has any
  std::vector<std::string> remarks;              // for `inspect`
  std::vector<std::string> cautions;
};

// One that gives boxes, a mask or tags.
struct AnnotationHead : Head {
  void read(std::span<const Values> values, PredictionBatch& batch, size_t index) const final;
  // The values are finite, and the annotation is empty.
  virtual void annotate(std::span<const Values> values, Shape image,
                        Annotation& annotation) const = 0;
};

// What is known of a model before its head is.
struct HeadClues {
  const Graph& graph;
  const Graph& ends;  // the graph whose outputs are those that the runtime gives
  const ModelSpec& spec;
  Shape input;
  int named_classes = 0;    // by its description
  std::string stated_task;  // the same
  // Gives these tensors for one made-up image, or for as few as the model takes.
  std::function<Trial(const std::vector<std::string>&)> run;
  bool asked = false;  // the user named the task that is looking
  float score_threshold = 0;
  const Head* base = nullptr;  // for a task that extends another: the head which that one found

  // Those of its outputs that hold numbers, or the one that --output names, for that image.
  const std::vector<NamedTensor>& outputs() const;
  // Whether any output, as declared, is more than one score a class.
  bool has_wide_output() const;
  // Whether one is a row of scores. Beside it a classifier may give features of any shape.
  bool gives_scores() const;
  // Whether a map of that size may cover the image: it has the image's proportions, and is not as
  // coarse as a backbone's last features are.
  bool is_spanned_by(int64_t height, int64_t width) const;
  // Whether that is the number of the image's pixels, and too many for classes or anchors.
  bool counts_its_pixels(int64_t count) const {
    return count > 30000 && count == int64_t{input.height} * input.width;
  }
  // Throws an InputError that lists the outputs.
  [[noreturn]] void refuse(std::string_view cause_and_fix) const;

  mutable std::optional<std::vector<NamedTensor>> known_outputs;
  mutable size_t batch = 1;  // of those
};

// The outputs are not those of the task that was looking at them, but another's.
class OtherTask : public InputError {
 public:
  OtherTask(const char* name, const std::string& message) : InputError("{}", message), task(name) {}

  const char* task;
};

// Whether the output's name has one of these words in it.
bool is_named(std::string_view output, std::initializer_list<std::string_view> words);
bool is_box_port(const Port& port);
// "'logits' float32 [?, 10]", for each.
std::string describe_ports(const std::vector<Port>& ports);
// Throws InputError if --output names none of the graph's.
void require_named_output(const Graph& graph, const ModelSpec& spec);

}  // namespace nnfuzz
