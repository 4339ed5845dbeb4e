// Classification: one class for each image. Margins are in logits.
#include "task/classify/score_head.h"
#include "task/label_task.h"
#include "task/table.h"

namespace nnfuzz {
namespace {

class Classification : public LabelTask {
 public:
  using LabelTask::LabelTask;

 private:
  // The label's logit less the best other's.
  float margin(Output output, int32_t label) const override {
    const Values logits = output.scores();
    float best = -INFINITY;
    for (int32_t i = 0; i < std::ssize(logits); ++i)
      best = i == label ? best : std::max(best, logits[i]);
    const float gap = logits[label] - best;
    return std::isfinite(gap) ? gap : 0;
  }

  // The softmax.
  float confidence(Output output) const override {
    const Values logits = output.scores();
    float sum = 0;
    for (const float logit : logits) sum += std::exp(logit - logits[output.label()]);
    return std::isnan(sum) ? 0 : 1 / sum;
  }

  double belief(Output output, int32_t label) const override {
    const Values logits = output.scores();
    const double odds = std::exp(double{logits[label]} - logits[output.label()]);
    return std::isnan(odds) ? 0 : odds * confidence(output);
  }
};

std::unique_ptr<Head> find_score_head(const HeadClues& clues) {
  auto head = std::make_unique<ScoreHead>(find_score_output(clues.ends, clues.spec));
  head->may_be_features = !clues.asked;
  head->named_classes = clues.named_classes;
  return head;
}

}  // namespace

namespace tasks {
TaskInfo classify() {
  return {"classify",      {.label = true},         {"a classifier"},
          find_score_head, make_as<Classification>, 0};
}
}  // namespace tasks

}  // namespace nnfuzz
