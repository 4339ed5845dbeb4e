#include "setup/seed_checks.h"

#include <algorithm>
#include <cmath>

#include "advice/advice.h"
#include "advice/causes.h"
#include "base/error.h"
#include "model/overflow.h"
#include "verdict/evidence.h"

namespace nnfuzz {

namespace {

// Empty if the model, at that place among the predictions, has finite scores for every seed.
std::string non_finite_cause(const Model& model, size_t place, const std::vector<Seed>& seeds,
                             Shape shape) {
  constexpr size_t kTraced = 8;
  Images images{shape, {}};
  size_t count = 0;
  for (const Seed& seed : seeds) {
    if (seed.predictions.all[place].finite()) continue;
    if (count++ < kTraced && seed.pixels.size() == images.shape.size())
      images.add(seed.pixels, seed.photo);
  }
  if (count == 0) return {};
  const auto overflow = find_overflow(model, images.span());
  return fmt::format("{}: its scores are NaN or infinite on {} of {} as they are; {}", model.name(),
                     with_commas(count), counted(seeds.size(), "seed"),
                     overflow ? overflow->text : "check the model and its runtime");
}

// It may take this share of the time that is left.
Advice advise_in_time(const Model& model, const SeedSource& source, const RunPlan& plan,
                      WorkerPool& pool, double share = 0.25) {
  return advise({model, source.path, source.options, plan.settings.labelled, pool,
                 plan.deadline.share(share)});
}

void check_usable(const Model& model, const SeedSource& source, const std::vector<Seed>& seeds,
                  const RunPlan& plan, WorkerPool& pool, Console& console) {
  const size_t used = std::ranges::count_if(seeds, &Seed::used);
  const auto task = make_task(model.spec());
  const size_t right = std::ranges::count_if(seeds, [&](auto& one) { return !task->is_lost(one); });
  const double share = ratio(right, seeds.size());
  if (right == seeds.size()) return;
  if (const std::string cause = non_finite_cause(model, 0, seeds, plan.settings.shape);
      !cause.empty()) {
    if (used == 0) throw InputError("{}", cause);
    console.warn(cause);
  }
  const TaskWords& words = model.task().words;
  const std::string found =
      model.name() + " " +
      fmt::format(fmt::runtime(words.usable), right, counted(seeds.size(), "seed"));
  // A few seeds may fall short by chance.
  const double error = std::sqrt(share * (1 - share) / static_cast<double>(seeds.size()));
  const bool ask = share < std::max(source.least_accuracy, 0.5) ||
                   (plan.settings.labelled && is_suspicious({share, 0, share + error}, model));
  // A small shard may be unlucky where the whole is fine.
  const bool too_few =
      share < source.least_accuracy && (plan.job.request.shards == 1 || seeds.size() >= 20);
  if (used == 0 || too_few) {
    // No search follows, so the advice may have its time.
    const std::string advice = ask ? advise_in_time(model, source, plan, pool, 0.95).text : "";
    throw InputError("{}: {}, too few to fuzz; {}{}", source.path.string(), found,
                     advice.empty() ? usual_causes(model) : advice,
                     used == 0 ? "" : " (--min-accuracy 0 goes on regardless)");
  }
  const std::string advice = ask ? advise_in_time(model, source, plan, pool).text : "";
  if (!advice.empty()) console.warn(found + "; " + advice);
  if (const size_t aside = seeds.size() - used; aside > 0)
    console.note(fmt::format("Set aside {} {}", counted(aside, "seed"), words.set_aside));
}

// A second model that is fed wrongly would pass for a very bad copy.
void check_others(const RunModels& models, const SeedSource& source, const std::vector<Seed>& seeds,
                  const RunPlan& plan, WorkerPool& pool, Console& console) {
  const RunSettings& settings = plan.settings;
  for (size_t i = 0; i < models.others.size(); ++i) {
    const Model& other = models.others[i];
    if (const std::string cause = non_finite_cause(other, i + 1, seeds, settings.shape);
        !cause.empty()) {
      console.warn(cause);
      continue;
    }
    const size_t differing = std::ranges::count_if(seeds, [i](const Seed& seed) {
      return seed.predictions.others()[i].code() != seed.predictions.main().code();
    });
    if (differing * 3 < seeds.size()) continue;
    const Advice advice = settings.labelled ? advise_in_time(other, source, plan, pool) : Advice{};
    console.warn(fmt::format("{} disagrees on {} of {} as they are; {}", other.name(), differing,
                             counted(seeds.size(), "seed"),
                             !advice.preprocess.empty()
                                 ? "try --against-preprocess " + advice.preprocess
                                 : "check --against-preprocess and its class order"));
  }
}

// A model that gives one answer for everything cannot be broken, and agrees with any like it.
void check_answers(const Model& model, const SeedSource& source, ImageSpan images,
                   const std::vector<int32_t>& answers, RunPlan& plan, WorkerPool& pool,
                   Console& console) {
  size_t flat = 0;
  for (size_t i = 0; i < images.count; ++i) flat += is_flat(images.shape, images[i]) ? 1 : 0;
  const bool one_answer = is_one_answer(answers);
  const bool alike = std::ranges::count(answers, answers.at(0)) == std::ssize(answers);
  plan.job.flat_images = 2 * flat > images.count && (one_answer || alike);
  if (plan.job.flat_images) {
    console.warn(fmt::format("{}: {} of its {} are all one colour, so they test little; {}",
                             source.path.string(), with_commas(flat),
                             counted(images.count, "image"),
                             explain_flat_images(source.path, source.options, pool)));
  } else if (one_answer && !plan.settings.labelled && model.task().parts.label) {
    plan.job.advice = advise_in_time(model, source, plan, pool).text;
    console.warn(fmt::format("{} gives nearly all of {} the same answer; {}", model.name(),
                             counted(answers.size(), "image"), plan.job.advice));
  }
}

}  // namespace

void check_seeds(const RunModels& models, const SeedSource& source, ImageSpan images,
                 const std::vector<Seed>& seeds, RunPlan& plan, WorkerPool& pool,
                 Console& console) {
  if (seeds.empty())
    throw InputError("{}: has too few images for shard {}/{}; use fewer shards",
                     source.path.string(), plan.job.request.shard, plan.job.request.shards);
  check_usable(models.plain, source, seeds, plan, pool, console);
  check_answers(models.plain, source, images, main_answers(seeds), plan, pool, console);
  check_others(models, source, seeds, plan, pool, console);
}

}  // namespace nnfuzz
