#include "campaign/swept_scenes.h"

namespace nnfuzz {

void survey_once(SweptImage& image, const RunSettings& settings, const Task& task,
                 Examiner& examiner) {
  std::call_once(image.surveyed, [&] {
    Seed& seed = image.seed;
    if (seed.opinions.scene) return;
    const auto answers = examiner.answers_alone({settings.shape, seed.pixels.data(), 1});
    const auto scene = std::make_shared<Scene>(survey_scene(
        task, settings.kind->failure, image.given, settings.labelled, answers, settings.shape));
    seed.opinions.scene = scene;
    seed.label = kHolds;
    // An image with nothing in it to find is not one that the model gets wrong.
    seed.used = !scene->targets.empty() || task.targets(scene->truth, scene->truth).empty();
    seed.opinions = grade_input(seed, {}, settings, task, answers).opinions;
    scene->grades = seed.opinions.scene->grades;
    seed.opinions.scene = scene;
  });
}

Examination grade_input(const Seed& seed, const Recipe& recipe, const RunSettings& settings,
                        const Task& task, ModelAnswers answers) {
  const Scene& scene = *seed.opinions.scene;
  Examination result =
      judge_scene(task, settings.kind->failure, expected_of(seed, recipe), answers, settings.shape);
  const Motion motion(recipe, settings.shape);
  const Annotation truth = task.carry(scene.truth, motion);
  Scene graded;
  for (size_t i = 0; i < answers.size(); ++i) {
    // Without labels, a sweep holds each model to its own clean answer, and a check to the
    // baseline's.
    const bool own = i > 0 && !settings.labelled && settings.kind->failure != Failure::kRegression;
    graded.grades.push_back(task.grade(
        own ? task.carry(stand_in_for(task, scene.answers[i], scene.truth, settings.shape), motion)
            : truth,
        *answers[i]));
  }
  result.opinions.scene = std::make_shared<const Scene>(std::move(graded));
  return result;
}

}  // namespace nnfuzz
