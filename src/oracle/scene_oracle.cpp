#include "oracle/scene_oracle.h"

namespace nnfuzz {
namespace {

// That of an image in which nothing counts.
constexpr float kFarFromFailing = 10;

// One target, and what each model says of it.
struct Subject {
  int32_t object = kPhantomObject;
  Target target;
  std::array<Sighting, 1 + kMaxOthers> sightings;
  float margin = kFarFromFailing;
};

// Negative if one has it plainly right and the other plainly wrong.
float agreement(const Sighting& a, const Sighting& b) {
  return std::max(std::min(a.hold, b.hold) + 1, 1 - std::max(a.hold, b.hold));
}

Subject read_subject(const Task& task, Failure failure, int32_t object, const Target& target,
                     const View& view, ModelAnswers answers) {
  Subject subject{object, target};
  for (size_t i = 0; i < answers.size(); ++i)
    subject.sightings[i] = task.read(target, view, *answers[i]);
  const Sighting& main = subject.sightings[0];
  if (failure == Failure::kWrongLabel) subject.margin = main.hold + 1;
  if (failure == Failure::kRegression)
    subject.margin = std::max(main.hold + 1, 1 - subject.sightings[1].hold);
  for (size_t i = 1; failure == Failure::kDisagreement && i < answers.size(); ++i)
    subject.margin =
        std::min(i == 1 ? INFINITY : subject.margin, agreement(main, subject.sightings[i]));
  return subject;
}

std::vector<Subject> read_subjects(const Task& task, Failure failure, const Finding* same,
                                   const View& view, ModelAnswers answers) {
  std::vector<Subject> all;
  if (same != nullptr && same->object == kWholeImage) same = nullptr;
  for (int32_t i = 0; i < std::ssize(view.targets); ++i) {
    if (const auto& target = view.targets[i]; target && (same == nullptr || same->object == i))
      all.push_back(read_subject(task, failure, i, *target, view, answers));
  }
  if (same != nullptr && same->object != kPhantomObject) return all;
  for (const Annotation* answer :
       answers.first(failure == Failure::kDisagreement ? answers.size() : 1)) {
    if (const auto phantom = task.phantom(
            view, *answer, same != nullptr ? std::optional(same->expected) : std::nullopt))
      all.push_back(read_subject(task, failure, kPhantomObject, *phantom, view, answers));
  }
  return all;
}

// Another model that disagrees is labelled unlike the main model, as it is for a classifier.
Opinions whole_opinions(const std::vector<Subject>& subjects, Failure failure,
                        ModelAnswers answers) {
  Opinions opinions{.count = static_cast<uint8_t>(answers.size())};
  for (size_t i = 0; i < answers.size(); ++i) {
    const bool compared = failure == Failure::kDisagreement && i > 0;
    const bool fails = std::ranges::any_of(subjects, [&](const Subject& one) {
      return compared ? agreement(one.sightings[0], one.sightings[i]) < 0
                      : one.sightings[i].hold < -1;
    });
    const bool holds = compared ? fails != (opinions.main().label == kHolds) : !fails;
    opinions.all[i].label = !answers[i]->finite ? kNonFiniteLabel : holds ? kHolds : kNothing;
  }
  return opinions;
}

Finding finding_about(const Task& task, const Subject& subject, Failure failure,
                      ModelAnswers answers) {
  Finding finding{.kind = failure == Failure::kDisagreement ? FindingKind::kDisagreement
                                                            : subject.sightings[0].kind,
                  .expected = subject.target.label,
                  .object = subject.object};
  finding.opinions.count = static_cast<uint8_t>(answers.size());
  Scene scene{.box = subject.target.box, .absent = subject.target.absent};
  for (size_t i = 0; i < answers.size(); ++i) {
    const Sighting& sighting = subject.sightings[i];
    // A region that has spread is still there, though it is wrong.
    const bool spread =
        sighting.hold < 0 && sighting.label == subject.target.label && !subject.target.absent;
    finding.opinions.all[i] = {!answers[i]->finite ? kNonFiniteLabel
                               : spread            ? kSpread
                                                   : sighting.label,
                               sighting.confidence, std::fabs(sighting.hold)};
    scene.answers.push_back(task.reported(*answers[i], false));
  }
  finding.opinions.scene = std::make_shared<const Scene>(std::move(scene));
  return finding;
}

}  // namespace

void Examination::describe(Finding& finding, int32_t label) const {
  finding.kind = verdict.failure.value_or(finding.kind);
  finding.expected = about ? about->expected : label;
  finding.opinions = about ? about->opinions : opinions;
  if (about) finding.object = about->object;
}

Scene survey_scene(const Task& task, Failure failure, const Annotation& given, bool labelled,
                   ModelAnswers answers, Shape shape) {
  const size_t trusted = failure == Failure::kRegression ? 1 : 0;
  Scene scene{.truth = given};
  for (const Annotation* answer : answers) scene.answers.push_back(task.reported(*answer, true));
  if (!labelled) scene.truth = stand_in_for(task, scene.answers[trusted], given, shape);
  scene.targets = task.targets(scene.truth, *answers[trusted]);

  const View view = task.view(scene, {}, shape);
  std::vector<Target> counted;
  for (const auto& target : view.targets) {
    if (!target) continue;
    counted.push_back(*target);
    counted.back().margin = task.read(*target, view, *answers[trusted]).hold + 1;
  }
  scene.targets = std::move(counted);
  return scene;
}

Examination judge_scene(const Task& task, Failure failure, const Expected& expected,
                        ModelAnswers answers, Shape shape) {
  const View view = task.view(*expected.seed, *expected.recipe, shape);
  const std::vector<Subject> subjects = read_subjects(task, failure, expected.same, view, answers);
  Examination result{whole_opinions(subjects, failure, answers), {.margin = kFarFromFailing}};

  const auto judged = answers.first(failure == Failure::kDisagreement ? answers.size() : 1);
  if (!std::ranges::all_of(judged, &Annotation::finite) &&
      (failure != Failure::kRegression || answers[1]->finite)) {
    Finding finding = finding_about(task, {.object = kWholeImage}, failure, answers);
    result.verdict = {finding.kind = FindingKind::kNonFinite, false, -INFINITY};
    result.about = std::make_shared<const Finding>(std::move(finding));
    return result;
  }

  const auto& broken = expected.broken;
  const auto is_open = [&](const Subject& one) {
    return broken.empty() ||
           (one.object == kPhantomObject ? broken.back() : broken[one.object]) == 0;
  };
  if (!broken.empty() && std::count(broken.begin(), broken.end() - 1, 0) > 0)
    result.open_margin = kFarFromFailing;
  const Subject* worst = nullptr;
  const auto order = [&](const Subject& one) {
    return std::tuple(!is_open(one), one.object == kPhantomObject, one.margin);
  };
  for (const Subject& one : subjects) {
    result.verdict.margin = std::min(result.verdict.margin, one.margin);
    if (result.open_margin && is_open(one))
      result.open_margin = std::min(*result.open_margin, one.margin);
    if (one.margin < 0 && (worst == nullptr || order(one) < order(*worst))) worst = &one;
  }
  result.opinions.all[0].gap = std::max(result.verdict.margin, 0.0F);
  result.verdict.passes = worst == nullptr && result.opinions.main().label == kHolds;
  if (worst == nullptr) return result;
  result.about = std::make_shared<const Finding>(finding_about(task, *worst, failure, answers));
  result.verdict.failure = result.about->kind;
  result.verdict.margin = worst->margin;
  return result;
}

bool has_it_right(const Task& task, const Scene& seed, const Finding& finding,
                  const Annotation& answer, Shape shape) {
  if (finding.object == kWholeImage) return answer.finite;
  const View view = task.view(seed, finding.recipe, shape);
  const std::optional<Target> target =
      finding.object == kPhantomObject
          ? Target{.label = finding.expected, .box = finding.opinions.scene->box, .absent = true}
          : view.targets.at(finding.object);
  return answer.finite && target && task.read(*target, view, answer).hold >= 0;
}

}  // namespace nnfuzz
