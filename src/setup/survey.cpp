#include "setup/survey.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstdlib>

#include "base/hash.h"
#include "base/interrupt.h"
#include "data/order.h"
#include "oracle/examiner.h"
#include "transform/mutator.h"
#include "verdict/gates.h"

namespace nnfuzz {
namespace {

constexpr uint64_t kSurveyBranch = 0x5375727665790000;  // keeps its keys apart from the search's

// Makes `count` images with fill(worker, index, pixels), which returns the Photo of each, and
// visits each with its examiner. The deadline leaves out batches at random, but not the first few.
// Returns which images were visited.
template <typename Fill, typename Visit>
std::vector<uint8_t> examine_all(const RunModels& models, Shape shape, size_t count,
                                 WorkerPool& pool, Console& console, const char* task,
                                 const Deadline& deadline, Fill fill, Visit visit) {
  constexpr size_t kFewestImages = 4;
  const size_t batch = models.main.good_batch();
  std::vector<Examiner> examiners;
  std::vector<Images> buffers(pool.size(), {shape, {}});
  for (Images& buffer : buffers) {
    examiners.emplace_back(models, batch);
    buffer.resize(batch);
    buffer.photos.resize(batch);
  }
  const std::vector<uint32_t> chunks =
      stratified_order(std::vector<int32_t>((count + batch - 1) / batch), kSurveyBranch);
  std::vector<uint8_t> visited(count);
  pool.run(chunks.size(), [&](int worker, size_t turn) {
    throw_if_interrupted();
    if (turn * batch >= kFewestImages && deadline.passed()) return;
    const size_t first = chunks[turn] * batch;
    if (worker == 0) console.progress(task, turn * batch, count);
    const ImageSpan images = buffers[worker].span().slice(0, std::min(batch, count - first));
    for (size_t i = 0; i < images.count; ++i)
      buffers[worker].photos[i] = fill(worker, first + i, buffers[worker][i]);
    const PredictionBatch& results = examiners[worker].run(images);
    for (size_t i = 0; i < images.count; ++i) {
      visit(first + i, examiners[worker], i, results, images.slice(i, 1));
      visited[first + i] = 1;
    }
  });
  return visited;
}

void keep_visited(const std::vector<uint8_t>& visited, size_t neurons, Screening& screening) {
  size_t kept = 0;
  for (size_t i = 0; i < visited.size(); ++i) {
    if (visited[i] == 0) continue;
    if (kept < i) {
      screening.seeds[kept] = std::move(screening.seeds[i]);
      float* all = screening.all_neurons.data();
      std::copy_n(all + i * neurons, neurons, all + kept * neurons);
    }
    ++kept;
  }
  screening.seeds.resize(kept);
  screening.all_neurons.resize(kept * neurons);
  screening.left_out = visited.size() - kept;
}

float strength_of(const Recipe& recipe, const MutationSettings& settings) {
  if (recipe.count == 0) return 0;
  const Step& step = recipe.slots[0];
  return static_cast<float>(std::max(std::abs(step.amount), std::abs(step.amount_y))) /
         static_cast<float>(settings.range(*step.transform).reach());
}

// Taps can change a quantized model's answer, and a seed has to be right without them. Outputs that
// it keeps are later compared with those of unmodified models, so they come from those too.
Examination survey_seed(const RunModels& models, Examiner& examiner, size_t slot, ImageSpan image,
                        Seed& seed) {
  Examination seen = models.task->survey(seed, examiner.outputs(slot));
  if (seen.doubtful || models.main.cost().low_precision ||
      (!seed.outputs.empty() && !models.others.empty()))
    seen = models.task->survey(seed, examiner.outputs_alone(image));
  // Beside other models, the main one may lack what one of them has, and an empty image counts if
  // only one has a false positive in it.
  const Prediction& main = seed.predictions.main();
  const bool disputed = !seed.outputs.empty() && seen.result.failure == FindingKind::kDisagreement;
  seed.used = models.others.empty() ? seed.used && main.code() == seed.label()
                                    : (seed.used || disputed) && main.finite();
  return seen;
}

}  // namespace

Screening screen_seeds(const RunModels& models, const Samples& samples, const JobRequest& request,
                       WorkerPool& pool, Console& console, const Deadline& deadline) {
  std::vector<size_t> mine;
  for (size_t i = request.shard - 1; i < samples.size(); i += request.shards) mine.push_back(i);
  Screening screening{std::vector<Seed>(mine.size())};
  screening.all_neurons.resize(mine.size() * models.main.neurons());
  const auto photo_of = [images = samples.images.span()](size_t place) {
    return images.photos != nullptr ? images.photos[place] : Photo{};
  };
  std::vector<std::optional<Finding>> failures(mine.size());
  const std::vector<uint8_t> visited = examine_all(
      models, samples.images.shape, mine.size(), pool, console, "Checking the seeds", deadline,
      [&](int /*worker*/, size_t i, Pixels image) {
        std::ranges::copy(samples.images[mine[i]], image.begin());
        return photo_of(mine[i]);
      },
      [&](size_t i, Examiner& examiner, size_t slot, const PredictionBatch& results,
          ImageSpan image) {
        std::ranges::copy(results.neurons(slot),
                          screening.all_neurons.data() + i * results.neuron_count);
        const size_t place = mine[i];
        Seed& seed = screening.seeds[i] = {
            .row = samples.rows[place],
            .truth = {samples.annotation(place), samples.labels[place] != kNoLabel},
            .photo = photo_of(place)};
        Examination seen = survey_seed(models, examiner, slot, image, seed);
        if (!samples.names.empty()) seed.name = samples.names[place];
        seed.pixels.assign(image[0].begin(), image[0].end());
        if (!seed.used || !seen.mistake || models.others.empty()) return;
        Finding& finding = failures[i].emplace(Mutant{hash_bytes(seed.pixels), seed.row},
                                               std::move(*seen.mistake));
        finding.referee = examiner.ask_referee(image, &seed, finding);
        finding.rank = seen.result.margin;
      });
  keep_visited(visited, models.main.neurons(), screening);
  absl::flat_hash_set<uint64_t> distinct;
  for (auto& failure : failures) {
    if (failure && distinct.insert(failure->hash).second)
      screening.findings.push_back(std::move(*failure));
  }
  return screening;
}

UnguidedSample sample_unguided(const RunModels& models, const RunSettings& settings,
                               const Samples& all, const std::vector<Seed>& seeds, size_t size,
                               uint64_t random_seed, WorkerPool& pool, Console& console,
                               const Deadline& deadline) {
  std::vector<Mutator> mutators(pool.size(), Mutator(settings.shape, settings.mutation));
  const std::vector<const Transform*> transforms = mutators[0].families();
  const std::vector<uint32_t> order =
      stratified_order(all.labels, split_key(random_seed, kSurveyBranch));
  std::vector<Observation> sample;
  std::vector<const Seed*> sources;
  size_t n = 0;
  for (size_t place = 0; place < order.size() && n < size; ++place) {
    const size_t first = n;
    n += size / order.size() + (place < size % order.size() ? 1 : 0);
    const uint32_t row = all.rows[order[place]];
    const auto seed = std::ranges::lower_bound(seeds, row, {}, &Seed::row);
    if (seed == seeds.end() || seed->row != row) continue;
    // Leaving out the main model's mistakes would tilt a comparison in its favour.
    if (models.others.empty() ? !seed->used : !seed->is_comparable()) continue;
    for (size_t i = first; i < n; ++i) {
      for (const Transform* transform :
           {static_cast<const Transform*>(nullptr), transforms[i % transforms.size()]}) {
        const uint64_t key = split_key(random_seed, kSurveyBranch, row, i,
                                       transform != nullptr ? transform->id : -1);
        sample.push_back({key, row, transform});
        sources.push_back(&*seed);
      }
    }
  }
  std::vector<Drawn> drawn(sample.size());
  std::vector<Recipe> recipes(sample.size());
  const std::vector<uint8_t> visited = examine_all(
      models, settings.shape, sample.size(), pool, console, "Sampling unguided mutants", deadline,
      [&](int worker, size_t i, Pixels image) {
        Random random(sample[i].key);
        Recipe& recipe = recipes[i];
        mutators[worker].set_photo(&sources[i]->photo);
        if (sample[i].transform == nullptr) {
          drawn[i] = mutators[worker].fresh(sources[i]->pixels, random, recipe, image);
        } else {
          drawn[i] = mutators[worker].single(sources[i]->pixels, *sample[i].transform, random,
                                             recipe, image);
          sample[i].strength = strength_of(recipe, settings.mutation);
        }
        return sources[i]->photo;
      },
      [&](size_t i, Examiner& examiner, size_t slot, const PredictionBatch& /*results*/,
          ImageSpan /*image*/) {
        sample[i].predictions =
            examiner.examine(slot, {sources[i]->label(), sources[i], &recipes[i]}).predictions;
      });
  size_t kept = 0;
  for (size_t i = 0; i < sample.size(); ++i) {
    if (visited[i] != 0 && drawn[i]) sample[kept++] = sample[i];
  }
  sample.resize(kept);
  return {std::move(sample), std::ranges::count(visited, 0) > 0};
}

size_t sample_size(const Model& model, const RunSettings& settings, const JobRequest& request) {
  const size_t full = model.budgets().unguided_sample;
  if (const auto limit = request.gates.max_disagreement)
    return std::max(full, sample_for_limit(*limit));
  // With no second model it only informs the report, and should not outlast the search.
  if (!settings.against.empty()) return full;
  return std::min<size_t>(full / 4, request.budget.runs.value_or(UINT64_MAX) / 40);
}

}  // namespace nnfuzz
