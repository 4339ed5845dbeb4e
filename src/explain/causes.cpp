#include "explain/causes.h"

#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "model/overflow.h"
#include "report/sweep_text.h"

namespace nnfuzz {
namespace {

int undoing(int orientation) { return orientation == 6 ? 8 : orientation == 8 ? 6 : orientation; }

// The copy may be fed wrongly, or do the wrong thing itself. A feed that mends it, if one is found.
std::optional<Feed> mending_feed(const Planting& planted, const Planting& plain) {
  constexpr size_t kPhotos = 6;
  const Study& study = planted.study();
  if (study.copy().is_recorded() || study.copy().shape() != study.reference().shape())
    return std::nullopt;
  const Feed& right = plain.feed();
  Feed wrong = planted.feed();
  wrong.clipped = false;
  const Feed given = Feed::of(study.copy().preprocess());
  Feed undone = given;
  undone.scaling = given.scaling.after(wrong.scaling.inverse().after(right.scaling));
  undone.bgr ^= wrong.bgr != right.bgr;
  undone.inverted ^= wrong.inverted != right.inverted;
  if (given.orientation == 1 && right.orientation == 1)
    undone.orientation = undoing(wrong.orientation);
  std::vector<std::pair<double, Feed>> tried{{0, right}, {0, undone}, {0, wrong}};
  const size_t photos = std::min(kPhotos, study.size());
  const auto left = [&](const Answer& copied, size_t photo) {
    const Answer& own = plain.ours(photo);
    return study.distance(planted.decoding() ? decoded(study, own, *planted.decoding()) : own,
                          study.in_order(copied, planted.order()));
  };
  study.pool().run(tried.size(), [&](int /*worker*/, size_t i) {
    for (size_t photo = 0; photo < photos; ++photo)
      tried[i].first += left(study.run_copy(tried[i].second, photo), photo);
  });
  double before = 0;
  double after = 0;
  for (size_t photo = 0; photo < photos; ++photo) {
    before += left(study.copied()[photo], photo);
    after += planted.distance(photo);
  }
  const auto& [least, best] =
      *std::ranges::min_element(tried, {}, [](const auto& one) { return one.first; });
  return least < std::min(after + (before - after) / 4, 0.9 * before) ? std::optional(best)
                                                                      : std::nullopt;
}

}  // namespace

Explanation feed_cause(const Planting& planted, const Planting& plain) {
  std::vector<std::string> faults;
  std::vector<std::string> mends;
  for (const auto& [fault, mend] : changes_between(plain.feed(), planted.feed())) {
    faults.push_back(fault);
    mends.push_back(mend);
  }
  const std::string spec = planted.feed().spec();
  const std::string& own = planted.study().reference().preprocess().spec;
  const std::optional<Feed> mending = mending_feed(planted, plain);
  return {
      .kind = Explanation::kPreprocess,
      .text = fmt::format("{}. With the preprocessing {}, the reference gives the copy's answers{}",
                          fmt::join(faults, "; and "), spec,
                          planted.is_copy_blind() ? ". Those hardly depend on the image, so a "
                                                    "similar fault could explain them equally well"
                                                  : ""),
      .fix = mending ? fmt::format(
                           "{}: give it --preprocess {}", listed(mends),
                           *mending == plain.feed()
                               ? own
                               : fmt::format("{} --baseline-preprocess {}", mending->spec(), own))
                     : fmt::format("{}; the reference's preprocessing is {}", listed(mends), own),
      .preprocess = spec};
}

Explanation order_cause(const Planting& planted, const Planting& plain) {
  constexpr size_t kShown = 4;
  const Model& reference = planted.study().reference();
  std::vector<int32_t> order = planted.order();
  std::vector<std::string> moves;
  std::set<int32_t> shifts;
  size_t moved = 0;
  for (int32_t own = 0; std::cmp_less(own, order.size()); ++own) {
    if (order[own] >= 0) shifts.insert(own - order[own]);
    if (order[own] == plain.order()[own] || order[own] < 0 || ++moved > kShown) continue;
    const std::vector<std::string>& names = reference.class_names().value;
    moves.push_back(
        fmt::format("its class {} is the reference's {}{}", own, order[own],
                    names.empty() ? "" : fmt::format(" ({})", name_or_number(names, order[own]))));
  }
  const int32_t shift =
      *std::ranges::min_element(shifts, {}, [](int32_t one) { return std::abs(one); });
  const bool wraps = shifts.size() == 2 && reference.classes() > 2 &&
                     *shifts.rbegin() - *shifts.begin() == reference.classes();
  if ((shifts.size() == 1 || wraps) && shift != 0) {
    return {.kind = Explanation::kClassOrder,
            .text = fmt::format("its class numbers are {} {} than the reference's{}",
                                std::abs(shift), shift > 0 ? "higher" : "lower",
                                shift == 1 ? ", as with a background class" : ""),
            .fix = fmt::format("{} {} {} its class numbers{}", shift > 0 ? "subtract" : "add",
                               std::abs(shift), shift > 0 ? "from" : "to",
                               wraps ? fmt::format(", modulo {}", reference.classes()) : ""),
            .order = std::move(order)};
  }
  return {.kind = Explanation::kClassOrder,
          .text = fmt::format("{} of its classes are in other places: {}{}", moved,
                              fmt::join(moves, ", "), moved > kShown ? ", and so on" : ""),
          .fix =
              "map its classes by `order` in the JSON, or list each model's classes in its own "
              "order with --classes and --baseline-classes",
          .order = std::move(order)};
}

Explanation decode_cause(const Decoding& decoding) {
  return {Explanation::kDecode, decoding.fault, decoding.mend};
}

Explanation reading_cause(const Study& study) {
  const std::string& theirs = study.copy().head().reading.decode;
  if (const std::string& gives = study.copy().head().gives;
      theirs == study.reference().head().reading.decode && study.copy().head().points > 0 &&
      gives != study.reference().head().gives) {
    return {Explanation::kDecode,
            "its key points are in other units than the reference's. nnfuzz allows for that, and "
            "code that was written for the reference does not",
            "export its key points in the reference's units"};
  }
  if (theirs == study.reference().head().reading.decode) {
    return {Explanation::kDecode,
            "only one of the two models ends in a sigmoid. nnfuzz allows for that, and code that "
            "was written for the reference does not",
            "export it with the same last step as the reference"};
  }
  return {Explanation::kDecode,
          fmt::format("its outputs have the reference's shapes, but have to be read as {}, not as "
                      "{}. nnfuzz does that, and code that was written for the reference does not",
                      theirs, study.reference().head().reading.decode),
          fmt::format("read its outputs as {}, or export it as the reference was", theirs)};
}

Explanation overflow_cause(const Study& study) {
  Images images{study.copy().shape()};
  for (const Photo& photo : study.overflowing()) images.add(framed(photo, study.copy().view())[0]);
  Explanation cause{
      Explanation::kNonFinite,
      fmt::format("its outputs are NaN or infinite for {} of {}", images.count(),
                  counted(images.count() + study.size(), "image")),
      "check the range of its inputs, and keep the layer that overflows in float32; the "
      ".onnx file on ONNX Runtime shows which that is"};
  if (const std::optional<Overflow> overflow = find_overflow(study.copy(), images.span())) {
    // A converter may add nodes, such as casts, or rename them.
    const Node* own = study.reference().graph().producer(overflow->tensor);
    cause.nodes = {own != nullptr && !own->name.empty() ? own->name : overflow->node};
    cause.text += ": " + overflow->text.substr(0, overflow->text.find(';'));
    cause.fix = fmt::format("keep {} in float32, or scale its values down", cause.nodes[0]);
  }
  return cause;
}

Explanation unknown_cause(const Planting& planted, const std::optional<Blame>& blame) {
  const Study& study = planted.study();
  double own = 0;
  double copied = 0;
  for (size_t photo = 1; photo < study.size(); ++photo) {
    own += study.difference(planted.ours(photo), planted.ours(photo - 1));
    copied += study.difference(planted.theirs(photo), planted.theirs(photo - 1));
  }
  if (copied < 0.02 * own) {
    return {Explanation::kUnknown,
            "its answers hardly depend on the image, and no planted fault gives those very answers",
            "check the range of its inputs first, since 0 to 255 in place of 0 to 1 does this, and "
            "so does the reverse"};
  }
  if (study.copy().is_recorded()) {
    return {Explanation::kUnknown,
            "no planted fault explains the difference, and a file of predictions has no layers to "
            "compare",
            "check that it has each image's own outputs, and diagnose the model file that the "
            "device runs"};
  }
  const bool compared = blame && !blame->layers.empty();
  return {Explanation::kUnknown,
          fmt::format("no planted fault explains the difference, {}",
                      compared ? "and it is spread over the layers, as in a model that was trained "
                                 "apart or fine-tuned"
                      : blame  ? "and " + blame->note
                               : "as with a model that was trained apart"),
          "use `nnfuzz check` with labels to learn which model is better"};
}

}  // namespace nnfuzz
