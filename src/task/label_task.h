// The rules of a task whose answer is one label for the whole image.
#pragma once

#include "task/task.h"

namespace nnfuzz {

class LabelTask : public Task {
 public:
  using Task::Task;

  Examination test(const TestCase& image, ModelOutputs outputs) const override;
  bool gives(int32_t answer, const Seed* seed, const Finding& finding,
             Output output) const override;
  // Accuracy.
  MetricList metrics() const override;
  Review review(const Annotation& truth, Output output) const override;

 private:
  // How far the output is from giving another label than this; negative if it gives another.
  virtual float margin(Output output, int32_t label) const = 0;
  // Of its own label, from 0 to 1.
  virtual float confidence(Output /*output*/) const { return 1; }
  // The same for any label.
  virtual double belief(Output output, int32_t label) const {
    return logistic(margin(output, label));
  }

  bool prepare(Seed& seed, ModelOutputs outputs) const override;
  TestResult decide(const Predictions& predictions, int32_t label, Output main) const;
};

}  // namespace nnfuzz
