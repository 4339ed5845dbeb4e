#include "flags/open_model.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/predictions/predictions.h"
#include "task/readings.h"

namespace nnfuzz {
namespace {

ModelSpec with_images(ModelSpec spec, const std::string& data) {
  spec.provisional = !data.empty();
  return spec;
}

// Without the batch axis.
std::multiset<Dims> output_shapes(const Model& model) {
  std::multiset<Dims> shapes;
  for (Port port : model.file().ends.outputs()) {
    if (!port.dims.empty()) port.dims[0] = 1;
    shapes.insert(port.dims);
  }
  return shapes;
}

// Its form, with which output holds what and how many classes there are, if those carry over.
std::string form_for_a_copy(const Reading& reading, bool same_names, bool same_shapes) {
  std::string form = reading.form;
  for (const std::string& word : split(reading.decode, ':')) {
    if ((same_names && word.starts_with("outputs=")) ||
        (same_shapes && word.starts_with("classes=")))
      form += ":" + word;
  }
  return form;
}

}  // namespace

OpenedModel::OpenedModel(ModelSpec spec, std::string data, LoadModel load, OptionsFor options,
                         Context& context)
    : spec_(with_images(std::move(spec), data)),
      data_(std::move(data)),
      load_(std::move(load)),
      options_(std::move(options)),
      context_(&context),
      model_(load_at_some_size()),
      is_stated_(spec_.decode.empty() && model_.head().reading.standing == Reading::kStated) {
  if (data_.empty()) return;
  if (model_.is_recorded()) find_entries();
  if (model_.head().may_be_classifier && spec_.task.empty()) settle_task();
  choose();
  if (!model_.task().base.empty() && is_read()) settle_figures();
}

Model OpenedModel::load_as_its_task() try { return load_(spec_); } catch (const OtherTask& other) {
  spec_.task = other.task;
  return load_(spec_);
}

// Detectors and segmenters that take any size work at most sizes, which classifiers do not.
Model OpenedModel::load_at_some_size() try {
  return load_as_its_task();
} catch (const OpenSize& open) {
  constexpr int kUsualSide = 640;
  if (data_.empty()) throw;
  spec_.height = spec_.width = kUsualSide;
  try {
    if (Model model = load_as_its_task(); model.task().parts.located()) {
      context_->console.warn(fmt::format(
          "{}: takes images of any size, so it is tested at {}x{}; give the size that it is "
          "deployed at as --size",
          model.name(), model.shape().height, model.shape().width));
      return model;
    }
  } catch (const InputError&) {
    throw InputError("{}", open.what());  // the size is the first thing to mend
  }
  throw;
}

void OpenedModel::find_entries() {
  Console silent = Console::silent();
  DataOptions options = options_(model_);
  // The images have yet to settle how many classes it has.
  if (!model_.head().rivals.empty()) {
    options.classes = std::max(options.classes, kOpenClasses);
    options.open_classes = true;
  }
  const auto reader = open_data(data_, options, context_->pool, silent);
  spec_.entries = entries_for(model_.spec(), *reader, data_, context_->console);
  if (!spec_.entries.empty()) model_ = load_(spec_);
}

void OpenedModel::settle_task() {
  Console silent = Console::silent();
  spec_.one_label =
      open_data(data_, options_(model_), context_->pool, silent)->info().one_label_each;
  if (!spec_.one_label) return;
  context_->console.note(fmt::format(
      "{}: has one label for each image, so {} is taken for a classifier, though it ends in a "
      "sigmoid; --task multilabel judges each score alone",
      data_, model_.name()));
  model_ = load_(spec_);
}

void OpenedModel::settle_figures() {
  Console silent = Console::silent();
  const DataInfo info = open_data(data_, options_(model_), context_->pool, silent)->info();
  FigureCount all;
  std::string bare;  // a class that mostly lacks them
  for (const auto& [label, count] : info.figures) {
    all = {all.objects + count.objects, all.figures + count.figures};
    if (count.objects >= kFewestOfAClass && 2 * count.figures < count.objects)
      bare = name_or_number(info.class_names, label);
  }
  const bool mostly = all.figures > 0 && 2 * all.figures >= all.objects;
  if (!info.labelled || (mostly && bare.empty())) return;
  const std::string lack =
      fmt::format("{}: has boxes{}, but not the {} that {} gives", data_,
                  mostly            ? fmt::format(" for the class {:?}", bare)
                  : all.figures > 0 ? " for most objects"
                                    : "",
                  model_.head().points > 0 ? counted(model_.head().points, "key point") : "masks",
                  model_.name());
  if (spec_.task_given && all.figures == 0)
    throw InputError("{}; give labels that have them, or --task {}", lack, model_.task().base);
  if (spec_.task_given)
    return context_->console.warn(lack + ", so those objects are judged by their boxes alone");
  // Another model of a run takes its task from the main one.
  if (!spec_.task.empty() && all.figures > 0) return;
  context_->console.note(fmt::format(
      "{}, so only its boxes are judged{}", lack,
      all.figures > 0 ? fmt::format("; --task {} judges the rest", model_.task().name) : ""));
  spec_.task = model_.task().base;
  ModelSpec boxes = spec_;
  boxes.decode = model_.spec().decode;
  model_ = load_(boxes);
}

void OpenedModel::choose() {
  // Each model of a run has its turn. Under a few seconds there is nothing worth saving.
  const Deadline deadline(std::max(context_->set_up.left() / 3, 3.0));
  choice_ = choose_reading(model_, data_, options_, context_->pool, deadline);
  if (choice_.decode == model_.spec().decode || !choice_.refusal.empty()) return;
  ModelSpec chosen = spec_;
  chosen.decode = choice_.decode;
  model_ = load_(chosen);
}

Model OpenedModel::accept() const {
  if (!choice_.refusal.empty()) throw InputError("{}: {}", model_.name(), choice_.refusal);
  if (choice_.is_unexpected && !choice_.reason.empty()) {
    context_->console.note(fmt::format("{}: is read as --decode {}, since {}", model_.name(),
                                       choice_.decode, choice_.reason));
  }
  return model_.read_because(choice_.reason, choice_.warning, choice_.is_hurried);
}

void OpenedModel::read_as_a_copy_of(const OpenedModel& original, std::string_view flag) {
  const Reading own = model_.head().reading;
  const Reading& theirs = original.model_.head().reading;
  if (!original.is_read() || (!spec_.decode.empty() && !is_allowed_by(spec_.decode, theirs)))
    return;
  const bool same_names =
      std::ranges::equal(model_.file().ends.outputs(), original.model_.file().ends.outputs(), {},
                         &Port::name, &Port::name);
  const bool same_shapes = output_shapes(model_) == output_shapes(original.model_);
  const std::string form = form_for_a_copy(theirs, same_names, same_shapes);
  const bool is_alike = same_shapes && (own.name == theirs.name ||
                                        ((same_names || model_.is_recorded()) && !is_stated_));
  if (is_read() && (!is_alike || is_allowed_by(form, own))) return;

  const std::string why = is_read() ? "its own outputs suggest " + own.decode
                                    : "its own outputs do not show how to read them";
  ModelSpec as_theirs = spec_;
  as_theirs.decode = form;
  try {
    model_ = load_(as_theirs);
  } catch (const InputError&) {
    return;  // its shapes do not allow that reading
  }
  spec_ = as_theirs;
  const bool was_hurried = choice_.is_hurried;
  choose();
  choice_ = {.warning = fmt::format("is read as {} is, by {}, though {}; if it is meant to be read "
                                    "otherwise, give that as {}",
                                    original.model_.name(), form, why, flag),
             .is_hurried = was_hurried || choice_.is_hurried};
}

}  // namespace nnfuzz
