#include <absl/container/flat_hash_set.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "data/writer.h"
#include "flags/runtime_flags.h"
#include "runtime/crashes.h"
#include "store/export_framing.h"
#include "store/run_inputs.h"
#include "transform/conditions.h"
#include "transform/motion.h"
#include "triage/minimize.h"

namespace nnfuzz {
namespace {

struct ExportFlags {
  std::string run;
  std::string out;
  bool force = false;
  std::string what = "findings";
  bool minimize = false;
  Selection selection;
  RuntimeFlags runtimes;
};

// A passing test takes the form of a finding whose prediction is right.
std::vector<Finding> corpus_as_findings(const SeedIndex& seeds) {
  std::vector<Finding> items;
  seeds.store().each_entry([&](const CorpusEntry& entry) {
    Finding& item = items.emplace_back(static_cast<const Mutant&>(entry));
    item.expected = item.predictions.all[0].label = seeds.at(entry.seed).label();
  });
  return items;
}

// Whether the model gets these right is not recorded.
std::vector<Finding> headroom_as_findings(const SeedIndex& seeds,
                                          std::vector<NamedColumn>& columns) {
  const Headroom headroom = seeds.store().headroom();
  Rebuilder rebuilder(seeds);
  std::vector<Finding> items;
  std::vector<std::string> layers;
  std::vector<float> reached;
  for (size_t i = 0; i < headroom.size(); ++i) {
    const LayerHigh& high = headroom[i];
    if (!high.measured()) continue;
    Finding& item = items.emplace_back(Mutant{
        hash_bytes(rebuilder.render(high.seed, high.recipe).first[0]), high.seed, high.recipe});
    item.expected = seeds.at(high.seed).label();
    layers.push_back(seeds.store().settings().search.layers[i]);
    reached.push_back(static_cast<float>(high.reached()));
  }
  if (items.empty()) {
    throw InputError(
        "{}: has no headroom, which needs a profile; fuzz with --track snac or --schedule frontier",
        seeds.store().folder().path().string());
  }
  columns = {{"layer", layers}, {"reached", reached}};
  return items;
}

std::vector<Finding> choose(Context& context, const ExportFlags& flags, const SeedIndex& seeds,
                            std::vector<NamedColumn>& own_columns) {
  const RunStore& store = seeds.store();
  if (flags.minimize && flags.what != "findings")
    throw InputError("--minimize: only findings can be minimized; leave it out");
  if (flags.what == "headroom") return headroom_as_findings(seeds, own_columns);
  if (!store.settings().kind->seeded && (flags.minimize || flags.what == "corpus")) {
    throw InputError(
        "{}: is a generated run, with no corpus and no recipes; export its findings as they are",
        flags.run);
  }
  if (flags.what == "corpus") {
    if (store.settings().kind->swept)
      throw InputError(
          "{}: is a sweep, with no corpus; `nnfuzz convert --condition` writes its images",
          flags.run);
    return corpus_as_findings(seeds);
  }
  std::vector<Finding> findings = select_findings(store, flags.selection);
  if (flags.minimize) {
    keep_crashes_in(store.folder().crashes(), true);
    minimize(findings, seeds,
             load_models(store.folder(), flags.runtimes.applied_to(store.settings()), false),
             context.pool, context.console);
    absl::flat_hash_set<uint64_t> distinct;
    std::erase_if(findings, [&](const Finding& finding) {
      return !distinct.insert(split_key(finding.hash, finding.object)).second;
    });
  }
  return findings;
}

template <typename T>
std::vector<T> column(const std::vector<Finding>& items, auto value) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Finding& item : items) values.push_back(value(item));
  return values;
}

FloatRows box_column(const std::vector<Finding>& items, auto box_of) {
  FloatRows boxes{4};
  for (const Finding& item : items) {
    const Box box = box_of(item);
    boxes.values.insert(boxes.values.end(), {box.x1, box.y1, box.x2, box.y2});
  }
  return boxes;
}

std::vector<NamedColumn> details(const std::vector<Finding>& items, const RunSettings& settings,
                                 const ExportFraming& framing, const std::string& what) {
  std::vector<NamedColumn> columns;
  const auto add = [&]<typename T>(const char* name, const T& /*type*/, auto value) {
    columns.push_back({name, column<T>(items, value)});
  };
  const int64_t integer = 0;
  if (what != "headroom")
    add("predicted", integer, [](auto& item) { return item.predictions.main().code(); });
  add("id", std::string(), [](auto& item) { return to_hex(item.hash); });
  if (!settings.kind->seeded) {
    add("neuron", integer, [](auto& item) { return item.neuron.value_or(0); });
  } else {
    add("seed", integer, [](auto& item) { return item.seed; });
    add("recipe", std::string(), [](auto& item) { return describe(item.recipe); });
  }
  if (settings.kind->swept || settings.mutation.is_real()) {
    add("condition", std::string(), [](auto& item) {
      const Step* worst = worst_condition(item.recipe);
      return std::string(worst != nullptr ? plain_name(*worst->transform) : "clean");
    });
    add("severity", 0.0F, [](auto& item) {
      const Step* worst = worst_condition(item.recipe);
      return worst != nullptr ? worst->value() : 0;
    });
  }
  if (what != "findings") return columns;
  const Parts parts = task_of(settings.model.spec).parts;
  if (!parts.label) add("object", integer, [](auto& item) { return item.object; });
  if (parts.located()) {
    columns.push_back(
        {"box", box_column(items, [&](auto& item) { return framing.carry(item.seed, item.box); })});
  }
  add("kind", std::string(), [](auto& item) { return kind_name(item.kind); });
  add("confidence", 0.0F, [](auto& item) { return item.predictions.main().confidence; });
  if (!settings.against.empty()) {
    const auto other = [](const Finding& item) { return item.predictions.dissent(); };
    add("against", integer, [](const Finding& item) { return item.predictions.dissenter(); });
    add("against_predicted", integer, [&](auto& item) { return other(item).code(); });
    add("against_confidence", 0.0F, [&](auto& item) { return other(item).confidence; });
    add("confident_flip", integer,
        [&](auto& item) { return is_confident_flip(item.predictions.main(), other(item)); });
  }
  if (settings.referee)
    add("referee_keeps", integer, [](auto& item) { return item.referee == Referee::kKeeps; });
  return columns;
}

std::vector<NamedColumn> camera_details(const std::vector<Finding>& items,
                                        const RunSettings& settings, const ExportFraming& framing) {
  std::vector<NamedColumn> columns;
  if (settings.kind->swept || settings.mutation.is_real()) {
    const auto units = [&](const Finding& item) { return in_units(item.recipe, settings.shape); };
    columns.push_back({"in_units", column<std::string>(items, units)});
  }
  if (framing.is_letterboxed()) {
    const auto box = [&](const Finding& item) { return framing.photo_box(item.seed); };
    columns.push_back({"photo_box", box_column(items, box)});
  }
  return columns;
}

// The seeds' labels, as they lie in each image.
LabelStream annotations_of(const std::vector<Finding>& items, const SeedIndex& seeds,
                           const ExportFraming& framing) {
  const RunSettings& settings = seeds.store().settings();
  LabelStream stream{
      task_of(settings.model.spec).parts, settings.class_names, [&](size_t i) {
        const Annotation truth =
            Motion(items[i].recipe, settings.shape).carry(seeds.at(items[i].seed).truth.annotation);
        return framing.carry(items[i].seed, truth);
      }};
  while (std::ssize(stream.class_names) < settings.classes && settings.classes != kOpenClasses &&
         !settings.classless)
    stream.class_names.push_back(std::to_string(stream.class_names.size()));
  return stream;
}

// What one array can hold of those.
void add_truths(const LabelStream& annotations, Shape shape, size_t count,
                std::vector<NamedColumn>& columns) {
  if (annotations.parts.mask) {
    const auto fill = [&annotations](size_t i, Pixels mask) {
      std::ranges::copy(annotations.truth(i).mask, mask.begin());
    };
    columns.push_back({"mask", ImageStream{{shape.height, shape.width, 1}, count, fill}});
  }
  if (!annotations.parts.tags) return;
  const size_t width = std::max<size_t>(annotations.class_names.size(), 1);
  FloatRows sets{width, std::vector<float>(count * width)};
  for (size_t i = 0; i < count; ++i) {
    for (const Object& one : annotations.truth(i).tags) {
      if (one.label >= 0 && std::cmp_less(one.label, width)) sets.values[i * width + one.label] = 1;
    }
  }
  columns.push_back({"label_set", std::move(sets)});
}

void write(const ExportFlags& flags, bool archive, const std::vector<Finding>& items,
           std::vector<NamedColumn> columns, const SeedIndex& seeds) {
  const RunSettings& settings = seeds.store().settings();
  const Shape shape = settings.main_view().shape;
  const ExportFraming framing(seeds.store(), !archive);
  Rebuilder rebuilder(seeds);
  const auto stream = [&](bool reference) {
    return ImageStream{shape, items.size(),
                       [&, reference](size_t i, Pixels pixels) {
                         const ConstPixels image = rebuilder.image(items[i])[0];
                         framing.apply(items[i].seed, reference ? rebuilder.reference() : image,
                                       pixels);
                       },
                       [&](size_t i) { return framing.shape(items[i].seed); }};
  };
  const auto labels = column<int64_t>(items, [](auto& item) { return item.expected; });
  std::ranges::move(details(items, settings, framing, flags.what), std::back_inserter(columns));
  std::ranges::move(camera_details(items, settings, framing), std::back_inserter(columns));
  const LabelStream annotations = annotations_of(items, seeds, framing);
  if (archive) {
    add_truths(annotations, shape, items.size(), columns);
    columns.insert(columns.begin(), {{"x", stream(false)}, {"y", labels}});
    if (settings.kind->seeded) columns.push_back({"reference", stream(true)});
    write_npz(flags.out, columns);
    return;
  }
  const auto stems = column<std::string>(items, [&](const Finding& item) {
    if (flags.what == "headroom")
      return fmt::format("seed{:05}-layer{}", item.seed, &item - items.data());
    const Prediction& main = item.predictions.main();
    const std::string what = annotations.parts.label
                                 ? "as-" + (main.finite() ? std::to_string(main.label) : "nan")
                             : flags.what == "corpus" ? "passing"
                                                      : kind_name(item.kind);
    return fmt::format("{}{}-{}", item.seed == kNoSeed ? "" : fmt::format("seed{:05}-", item.seed),
                       what, to_hex(item.hash));
  });
  write_folder(flags.out, stream(false), annotations, labels, stems, columns, flags.force);
}

int export_run(Context& context, const ExportFlags& flags) {
  constexpr size_t kRecipesShown = 10;
  const bool archive = lower_case(flags.out).ends_with(".npz");
  const RunStore store = RunStore::open(flags.run);
  protect_run(store);
  if (archive) claim_output_file(flags.out, flags.force);
  if (!archive) claim_output_folder(flags.out);
  const SeedIndex seeds(store);
  std::vector<NamedColumn> own_columns;
  const std::vector<Finding> items = choose(context, flags, seeds, own_columns);
  write(flags, archive, items, std::move(own_columns), seeds);

  const RunSettings& settings = store.settings();
  Json json{{"out", flags.out}, {"what", flags.what}, {"images", items.size()}};
  std::string text =
      fmt::format("Wrote {} to {}\n", counted(items.size(), "image"), one_line(flags.out));
  if (flags.minimize) {
    json["recipes"] = column<std::string>(items, [](auto& item) { return describe(item.recipe); });
    for (const Finding& item : std::span(items).first(std::min(items.size(), kRecipesShown))) {
      std::string answer = settings.class_name(item.predictions.main().code());
      if (!settings.against.empty()) {
        answer += " vs " + settings.class_name(item.predictions.dissent().code());
      }
      if (!settings.classless)
        answer = fmt::format("{} as {}", settings.class_name(item.right_answer()), answer);
      text += fmt::format("  seed {}: {} after {}\n", item.seed, one_line(answer),
                          describe(item.recipe));
    }
    if (items.size() > kRecipesShown) text += "  ... the `recipe` column has them all\n";
  }
  context.print(json, text);
  return kExitOk;
}

}  // namespace

void add_export(Program& program) {
  Command& command = program.add_command("export", "Write a run's findings or corpus as images",
                                         "nnfuzz export run --out findings/ --minimize");
  auto& flags = command.on_run(export_run);
  command.add("RUN", &flags.run, "", "The run's folder").required();
  command
      .add("--out", &flags.out, "X.npz|FOLDER",
           "NumPy arrays, or PNGs in class folders or with YOLO and COCO labels")
      .required();
  command.add("--force", &flags.force, "", "Replace an earlier export");
  command
      .add("--what", &flags.what, "WHAT",
           "The failing images, the passing ones kept, or those that drive each layer highest")
      .choices({"findings", "corpus", "headroom"});
  command.add("--minimize", &flags.minimize, "",
              "Drop and shrink steps while each image still fails");
  add_selection_flags(command, flags.selection, "1, or all for a generated run");
  flags.runtimes.add_to(command);
}

}  // namespace nnfuzz
