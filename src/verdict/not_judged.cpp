#include "verdict/not_judged.h"

#include "base/console.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

bool has_too_few(const Compared& part) {
  return part.change.images < kFewestToJudge && part.outcome != Outcome::kWorse;
}

std::string too_few() { return fmt::format("fewer than {} images", kFewestToJudge); }

void add_classes(const RunSettings& settings, const Job& job, const MetricVerdict& main,
                 std::vector<NotJudged>& all) {
  const std::map<int32_t, Compared> met(main.by_class.begin(), main.by_class.end());
  // A head that does not show how many classes it has may have any number.
  const bool open = settings.classes >= kOpenClasses && !task_of(settings.model.spec).parts.label;
  NotJudged few{too_few(), "class"};
  NotJudged none{"no image", "class"};
  for (int32_t label = 0; label < settings.classes; ++label) {
    const std::string name = settings.class_name(label);
    if (const auto own = met.find(label); own != met.end()) {
      if (has_too_few(own->second)) few.names.push_back(name);
    } else if (!open || std::cmp_less(label, settings.class_names.size())) {
      none.names.push_back(name);
    }
  }
  const NotJudged unknown{"in the labels, but in neither model", "class", job.unknown_classes};
  all.insert(all.end(), {few, none, unknown});
}

NotJudged conditions_with_too_few(const SweepSettings& sweep, const MetricVerdict& main) {
  if (sweep.conditions.empty()) return {"only clean images were run", "", {"conditions"}};
  NotJudged few{too_few(), "condition"};
  for (const std::string& name : sweep.conditions) {
    const Transform* condition = find_condition(name);
    const auto own = std::ranges::find(main.by_condition, condition,
                                       [](const auto& part) { return part.first; });
    if (own == main.by_condition.end() || has_too_few(own->second))
      few.names.emplace_back(plain_name(*condition));
  }
  return few;
}

}  // namespace

std::vector<NotJudged> find_not_judged(const RunSettings& settings, const Evidence& evidence,
                                       const MetricVerdict& main) {
  const Job& job = evidence.jobs[0];
  std::vector<NotJudged> all{{"nnfuzz has no measure for it"}};
  for (const UnjudgedOutput& one : job.unjudged_outputs) all[0].names.push_back(one.text);
  NotJudged& lacking = all.emplace_back("the file of predictions has no data for it", "measure",
                                        settings.unmeasured());
  std::erase(lacking.names, main.metric.key);
  if (!settings.classless) add_classes(settings, job, main, all);
  all.push_back(conditions_with_too_few(settings.sweep, main));
  std::erase_if(all, [](const NotJudged& group) { return group.names.empty(); });
  return all;
}

std::vector<std::string> unjudged_differences(const Evidence& evidence) {
  std::vector<std::string> lacks;
  for (const UnjudgedOutput& one : evidence.jobs[0].unjudged_outputs) {
    uint64_t inputs = 0;
    for (const Job& job : evidence.jobs) {
      const auto own = std::ranges::find(job.unjudged_outputs, one.text, &UnjudgedOutput::text);
      inputs += own != job.unjudged_outputs.end() ? own->differing : 0;
    }
    if ((inputs == 0 && !one.dropped) ||
        std::ranges::count(evidence.limits.ignored_outputs, one.output) > 0)
      continue;
    lacks.push_back(fmt::format(
        "{}; if that does not matter, give --ignore-output {}",
        one.dropped ? "only the baseline has " + one.text
                    : fmt::format("on {} the models differ in {}, which nnfuzz cannot judge",
                                  counted(inputs, "input"), one.text),
        one.output));
  }
  return lacks;
}

}  // namespace nnfuzz
