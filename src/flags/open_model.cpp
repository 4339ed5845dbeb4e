#include "flags/open_model.h"

#include "base/error.h"

namespace nnfuzz {
namespace {

ModelSpec with_images(ModelSpec spec, const std::string& data) {
  spec.provisional = !data.empty();
  return spec;
}

bool have_the_same_outputs(const Model& one, const Model& other) {
  return std::ranges::equal(one.graph().outputs(), other.graph().outputs(),
                            [](const Port& a, const Port& b) {
                              return a.name == b.name && a.dims.size() == b.dims.size();
                            });
}

bool may_be_read_as(const Head& head, const std::string& form) {
  return head.reading.form == form || std::ranges::any_of(head.rivals, [&](const auto& rival) {
           return rival->reading.form == form;
         });
}

}  // namespace

OpenedModel::OpenedModel(ModelSpec spec, std::string data, LoadModel load, OptionsFor options,
                         Context& context)
    : spec_(with_images(std::move(spec), data)),
      data_(std::move(data)),
      load_(std::move(load)),
      options_(std::move(options)),
      context_(&context),
      model_(load_(spec_)) {
  if (data_.empty()) return;
  if (model_.head().may_be_classifier && spec_.task.empty()) settle_task();
  choose();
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

void OpenedModel::choose() {
  choice_ = choose_reading(model_, data_, options_, context_->pool);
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
  return model_.read_because(choice_.reason, choice_.warning);
}

void OpenedModel::read_as_a_copy_of(const OpenedModel& original) {
  if (!spec_.decode.empty() || !original.choice_.refusal.empty()) return;
  const Reading own = model_.head().reading;
  const Reading& theirs = original.model_.head().reading;
  const bool unread = !choice_.refusal.empty() && may_be_read_as(model_.head(), theirs.form);
  const bool otherwise = own.name == theirs.name && own.form != theirs.form &&
                         model_.task().parts.boxes &&
                         have_the_same_outputs(model_, original.model_);
  if (!unread && !otherwise) return;
  const std::string why = unread ? "its own outputs do not show how to read them"
                                 : fmt::format("its own outputs suggest {}", own.form);
  spec_.decode = theirs.form;
  spec_.inherited.decode = theirs.decode;
  model_ = load_(spec_);
  choose();
  choice_.refusal.clear();
  choice_.is_unexpected = false;
  choice_.warning = fmt::format(
      "is read as {} is, by {}, though {}; if it is meant to be read otherwise, give its "
      "--decode",
      original.model_.name(), theirs.form, why);
}

}  // namespace nnfuzz
