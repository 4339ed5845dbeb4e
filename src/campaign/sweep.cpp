#include "campaign/sweep.h"

#include <algorithm>

#include "base/hash.h"
#include "base/random.h"
#include "campaign/bytes_held.h"
#include "record/search_state.h"
#include "transform/conditions.h"
#include "verdict/judge.h"

namespace nnfuzz {
namespace {

// The workers wait for each other at the end of a round, each for half a chunk.
constexpr uint64_t kChunksPerWorker = 32;
constexpr const char* kSweepState = "sweep";

void save_or_restore(SearchState& state, auto position) {
  using Position = typename decltype(position)::value_type;
  state.column("visit", position, &Position::visit);
  state.column("cell", position, &Position::cell);
  state.column("images", position, &Position::images);
  state.column("unreadable", position, &Position::unreadable);
  state.column("flat", position, &Position::flat);
}

}  // namespace

Sweep::Sweep(const RunStore& store, const RunModels& models, OpenData open, int workers)
    : store_(&store),
      settings_(&store.settings()),
      task_(models.task.get()),
      images_(store, std::move(open)),
      schedule_(settings_->sweep, images_.count()),
      findings_(store.finding_count()) {
  SearchState state(store.get(stored::search(kSweepState)));
  save_or_restore(state, std::span(&at_, 1));
  if (!state.fits()) store.damaged("its position cannot be read");
  // A shard does not stop early, since it does not see what the others do. Nor does a check that
  // weighs its labelled images, which takes all of them.
  const Job job = store.jobs().at(0);
  const bool is_weighed = settings_->sweep.few_labels && settings_->labelled;
  if (settings_->kind == &kCheckRun && job.request.shards == 1 && !is_weighed &&
      job.progress.stop != Stop::kSettled)
    metrics_.emplace(store);
  // A run of an earlier release has no record of them.
  if (!job.unjudged_outputs.empty())
    unjudged_ = pair_outputs(models.main.passed_over(), models.others.at(0).passed_over());
  for (int i = 0; i < workers; ++i) {
    workers_.push_back(
        {Renderer(settings_->shape), Examiner(models, settings_->chunk), {settings_->shape, {}}});
    workers_.back().images.resize(settings_->chunk);
    workers_.back().images.photos.resize(settings_->chunk);
  }
}

void Sweep::plan_visit(size_t size, uint64_t random_seed) {
  const std::vector<Cell> cells = schedule_.cells(at_.visit);
  const size_t index = schedule_.image(at_.visit);
  const bool first = schedule_.is_first(at_.visit) && at_.cell == 0;
  const std::shared_ptr<SweptImage> image =
      first ? images_.first_visit(index) : images_.later_visit(index);
  if (first) ++(image ? at_.images : at_.unreadable);
  if (first && image && is_flat(settings_->shape, image->seed.pixels)) ++at_.flat;
  for (; image && at_.cell < cells.size(); ++at_.cell) {
    if (inputs_.size() == size) return;
    const auto [condition, severity] = cells[at_.cell];
    inputs_.push_back({image, condition == nullptr ? Step{}
                                                   : swept_step(*condition, severity, random_seed,
                                                                image->seed.row)});
  }
  ++at_.visit;
  at_.cell = 0;
}

size_t Sweep::plan(const Job& job, size_t most) {
  // Rounds start small, since their speed is not known yet.
  const uint64_t busy = settings_->chunk * workers_.size();
  const uint64_t size =
      std::min({std::clamp(job.progress.inputs, busy,
                           std::max(kChunksPerWorker * busy, settings_->round_limit)),
                most, images_.most_inputs(workers_.size()),
                next_look(job.progress.inputs) - job.progress.inputs,
                job.request.budget.runs.value_or(UINT64_MAX) - job.progress.inputs});
  inputs_.clear();
  store_->reading([&] {
    while (inputs_.size() < size && at_.visit < schedule_.visits())
      plan_visit(size, job.request.random_seed);
  });
  // The first tasks unpack the round's images, so that no worker waits for another to do that.
  return images_.to_unpack() + (inputs_.size() + settings_->chunk - 1) / settings_->chunk;
}

Recipe Sweep::recipe_of(const Input& input) const {
  if (input.step.transform == nullptr) return {};
  Recipe recipe{.window =
                    settings_->mutation.window_for(&input.image->seed.photo, settings_->shape)};
  recipe.add(input.step);
  return recipe;
}

void Sweep::evaluate(int worker, size_t chunk) {
  if (chunk < images_.to_unpack()) return images_.unpack(chunk);
  auto& [renderer, examiner, images] = workers_[worker];
  const size_t first = (chunk - images_.to_unpack()) * settings_->chunk;
  const auto inputs =
      std::span(inputs_).subspan(first, std::min(settings_->chunk, inputs_.size() - first));
  // Held here, so that an exception releases the workers that wait for these.
  std::vector<std::promise<void>> surveys;
  for (const Input& input : inputs) {
    if (input.step.transform == nullptr) surveys.push_back(std::move(input.image->survey));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    images_.unpack(*inputs[i].image);
    const Photo& photo = inputs[i].image->seed.photo;
    if (inputs[i].step.transform == nullptr) {
      std::ranges::copy(inputs[i].image->seed.pixels, images[i].begin());
      images.photos[i] = {photo.shape, photo.at, std::move(inputs[i].image->framed),
                          inputs[i].image->seed.row};
    } else {
      images.photos[i] = photo;
      renderer.apply(inputs[i].step, recipe_of(inputs[i]), inputs[i].image->seed.pixels, images[i]);
    }
    inputs[i].hash = hash_bytes(images[i]);
  }
  examiner.run(images.span().slice(0, inputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    compare_passed_over(examiner.outputs(i), inputs[i]);
    if (inputs[i].step.transform != nullptr) continue;
    Seed& seed = inputs[i].image->seed;
    seed.checksum = inputs[i].hash;
    inputs[i].seen = task_->survey(seed, examiner.outputs(i), true);
    seed.used = seed.used || task_->is_blank(seed.truth);
  }
  for (std::promise<void>& survey : surveys) survey.set_value();
  for (size_t i = 0; i < inputs.size(); ++i) {
    // The models had the photo itself, but a finding must fail on the image that the run keeps.
    if (std::exchange(images.photos[i].framed, nullptr) && inputs[i].seen.mistake) {
      const Seed& seed = inputs[i].image->seed;
      const Recipe none;
      inputs[i].seen = task_->test({seed.label(), &seed, &none},
                                   examiner.outputs_alone(images.span().slice(i, 1)));
    }
    if (inputs[i].step.transform == nullptr) continue;
    const SweptImage& image = *inputs[i].image;
    // Its clean input is in this chunk or an earlier one, which a worker has taken already.
    if (image.surveyed.valid()) image.surveyed.get();
    const Recipe recipe = recipe_of(inputs[i]);
    inputs[i].seen = task_->test(
        {.label = image.seed.label(), .seed = &image.seed, .recipe = &recipe, .match = true},
        examiner.outputs(i));
  }
}

void Sweep::compare_passed_over(ModelOutputs outputs, Input& input) const {
  const auto values = [&](size_t model, size_t place) -> Values {
    return outputs[model].batch->passed_over[outputs.index][place];
  };
  for (size_t i = 0; i < unjudged_.size(); ++i) {
    const auto [ours, theirs] = unjudged_[i];
    if (ours && theirs && values_differ(values(0, *ours), values(1, *theirs)))
      input.differs_in.push_back(i);
  }
}

void Sweep::commit_input(Input& input, Job& job) {
  for (const size_t place : input.differs_in) ++job.unjudged_outputs.at(place).differing;
  const Seed& seed = input.image->seed;
  const Step& step = input.step;
  if (step.transform != nullptr) {
    unsaved_observations_.push_back(
        {split_key(job.request.random_seed, seed.row, step.transform->id, step.amount), seed.row,
         step.transform, static_cast<float>(step.value()), input.seen.predictions,
         std::move(input.seen.matches)});
    unsaved_bytes_ += bytes_held(unsaved_observations_.back());
    if (metrics_) metrics_->update(seed, unsaved_observations_.back());
  } else if (metrics_) {
    metrics_->update(seed);
  }
  // A sweep confirms nothing, so an answer that another batch could change is no finding.
  if (!input.seen.mistake || input.seen.too_close) return;
  Finding& finding =
      unsaved_findings_.emplace_back(Mutant{input.hash, seed.row}, std::move(*input.seen.mistake));
  finding.recipe = recipe_of(input);
  finding.rank = harshness(finding.recipe);
  finding.found_at = job.progress.inputs;
  unsaved_bytes_ += bytes_held(finding);
  ++findings_;
}

void Sweep::commit(Job& job) {
  for (Input& input : inputs_) {
    ++job.progress.inputs;
    commit_input(input, job);
  }
  inputs_.clear();
  images_.end_round();
  job.skipped_images = at_.unreadable;
  job.met_all_images = !schedule_.is_first(at_.visit);
  job.flat_images = 2 * at_.flat > at_.images;
}

std::optional<Stop> Sweep::finished(const Job& /*job*/) const {
  return at_.visit == schedule_.visits() ? std::optional(Stop::kDone) : std::nullopt;
}

bool Sweep::is_settled(const Job& job) const {
  if (!metrics_ || job.progress.inputs != next_look(job.progress.inputs - 1)) return false;
  Evidence evidence = metrics_->completed({*settings_, {job}});
  evidence.early = true;
  return judge(*metrics_, evidence).settled;
}

double Sweep::closing_seconds(const Job& job) const {
  // The report's pictures take about the same time in any run.
  constexpr double kShareForPictures = 0.05;
  constexpr double kMostForPictures = 2;
  return std::min(kShareForPictures * job.request.budget.seconds.value_or(0), kMostForPictures);
}

double Sweep::progress(const Job& job) const {
  return static_cast<double>(job.progress.inputs) / static_cast<double>(schedule_.inputs());
}

HistoryPoint Sweep::snapshot(const Job& job) const {
  return {job.progress.inputs, job.progress.seconds, 0, findings_};
}

std::string Sweep::status(const Job& /*job*/) const {
  return fmt::format("{} of {}", with_commas(at_.images), counted(images_.count(), "image"));
}

void Sweep::save(RunStore& store) const {
  images_.save(store);
  store.add(unsaved_observations_);
  store.add(unsaved_findings_);
  SearchState state;
  Position position = at_;
  save_or_restore(state, std::span(&position, 1));
  store.put(stored::search(kSweepState), state.encode());
}

void Sweep::saved() {
  images_.saved();
  unsaved_observations_.clear();
  unsaved_findings_.clear();
  unsaved_bytes_ = 0;
}

bool Sweep::is_full() const {
  constexpr size_t kMostUnsaved = size_t{8} << 20;
  return unsaved_bytes_ + images_.unsaved_bytes() >= kMostUnsaved;
}

}  // namespace nnfuzz
