#include <fmt/format.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/inspect/activations.h>
#include <headlight/report/detail/samples.h>
#include <headlight/report/patterns.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace headlight {
namespace {

constexpr std::size_t max_snapshots = 48;
constexpr std::size_t min_snapshots = 3;
constexpr std::size_t max_bytes = 3 << 20;  // of all the snapshots together
constexpr Index max_example_length = 256;
constexpr std::int64_t file_version = 1;

// The sum of the squared differences, times the steps over which they arose.
double stretch_between(const PatternHistory::Snapshot& a, const PatternHistory::Snapshot& b) {
  std::int64_t sum = 1;
  for (std::size_t i = 0; i < a.levels.size(); ++i) {
    const int difference = a.levels[i] - b.levels[i];
    sum += difference * difference;
  }
  // The logarithm spreads the snapshots out where nothing happens, and never outweighs a real change.
  return static_cast<double>(sum) * std::log(2.0 + b.step - a.step);
}

// Tensors have no byte type, so four levels share an i32.
Index words_for(std::size_t bytes) { return static_cast<Index>((bytes + 3) / 4); }

}  // namespace

PatternHistory::PatternHistory(std::string name, std::vector<Token> tokens)
    : name_(std::move(name)), tokens_(std::move(tokens)) {}

PatternHistory::PatternHistory(const TransformerConfig& config, const Task& task)
    : PatternHistory(task.info().name == "induction" ? detail::repeat_sample(config, {.bos = task.info().bos})
                                                     : detail::validation_sample(config, task)) {}

void PatternHistory::record(Index step, const ModelView& model) {
  if (tokens_.empty()) return;
  const Batch& example = model.parts().example;
  if (example.tokens.defined()) {
    if (example.tokens.size(1) > max_example_length) return;
    const auto row = select(example.tokens, 0, 0).to_vector<Token>();
    if (row != tokens_) *this = PatternHistory("the model's example", row);
  }
  Snapshot snapshot{.step = step};
  std::vector<Head> heads;
  for (const HeadPattern& found :
       example.tokens.defined() ? attention_patterns(model, example) : attention_patterns(model, tokens_)) {
    // The page can label only queries and keys that are the tokens.
    const Shape square{std::ssize(tokens_), std::ssize(tokens_)};
    if (model.sites()[found.head.layer].cross || found.pattern.shape() != square) continue;
    heads.push_back(found.head);
    for (const float weight : found.pattern.to_vector()) snapshot.levels.push_back(detail::level_of(weight));
  }
  if (heads != heads_) snapshots_.clear();
  heads_ = std::move(heads);
  if (heads_.empty()) return;

  const std::size_t room = std::clamp(max_bytes / snapshot.levels.size(), min_snapshots, max_snapshots);
  std::erase_if(snapshots_, [&](const Snapshot& kept) { return kept.step >= step; });
  snapshots_.push_back(std::move(snapshot));
  while (snapshots_.size() > room) drop_least_changed();
}

void PatternHistory::drop_least_changed() {
  std::vector<double> stretches;  // left by dropping each snapshot but the first and the last
  for (std::size_t i = 1; i + 1 < snapshots_.size(); ++i) {
    stretches.push_back(stretch_between(snapshots_[i - 1], snapshots_[i + 1]));
  }
  const auto least = std::min_element(stretches.begin(), stretches.end()) - stretches.begin();
  snapshots_.erase(snapshots_.begin() + 1 + least);
}

void PatternHistory::save(const std::filesystem::path& file) const {
  Hdf5Writer out(file);
  out.set_attribute("format_version", file_version);
  out.set_attribute("name", name_);
  if (!tokens_.empty()) out.write("tokens", tensor({std::ssize(tokens_)}, tokens_));
  if (!snapshots_.empty()) {
    std::vector<std::int32_t> heads;
    for (const Head head : heads_) heads.insert(heads.end(), {Token(head.layer), Token(head.head)});
    out.write("heads", tensor({std::ssize(heads_), 2}, heads));

    const Index words = words_for(snapshots_.front().levels.size());
    Tensor levels = zeros({std::ssize(snapshots_), words}, DType::i32);
    std::vector<double> steps;
    for (const Snapshot& snapshot : snapshots_) {
      std::int32_t* row = levels.mutable_values<std::int32_t>().data() + std::ssize(steps) * words;
      std::memcpy(row, snapshot.levels.data(), snapshot.levels.size());
      steps.push_back(static_cast<double>(snapshot.step));
    }
    out.write("steps", tensor({std::ssize(steps)}, steps));
    out.write("levels", levels);
  }
  out.commit();
}

PatternHistory PatternHistory::load(const std::filesystem::path& file) {
  const Hdf5Reader in(file);
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) throw InputError(fmt::format("{} is not a usable pattern history: {}", file.string(), fault));
  };
  const auto read = [&](const std::string& name) {
    require(in.shape(name).count() <= Index{16} << 20, name + " is too large");
    return in.read(name);
  };
  require(in.integer_attribute("format_version") == file_version, "another version of Headlight wrote it");
  if (!in.contains("tokens")) return {};
  PatternHistory history(in.string_attribute("name"), read("tokens").to_vector<Token>());
  if (!in.contains("levels")) return history;

  const auto heads = read("heads").to_vector<std::int32_t>();
  for (std::size_t i = 0; i + 1 < heads.size(); i += 2) history.heads_.push_back({heads[i], heads[i + 1]});
  const auto steps = read("steps").to_vector<double>();
  const Tensor levels = read("levels");
  const std::size_t cells = history.tokens_.size() * history.tokens_.size();
  require(cells > 0 && history.heads_.size() <= 4 * levels.count() / cells, "its sizes disagree");
  const std::size_t bytes = history.heads_.size() * cells;
  require(bytes > 0 && levels.dtype() == DType::i32 &&
              levels.shape() == Shape{std::ssize(steps), words_for(bytes)},
          "its sizes disagree");

  const std::int32_t* row = levels.values<std::int32_t>().data();
  for (const double step : steps) {
    const bool in_order = history.snapshots_.empty() ? step >= 0 : step > history.snapshots_.back().step;
    require(in_order && step < 1e15, "its steps are out of order");
    history.snapshots_.push_back({static_cast<Index>(step), std::vector<std::uint8_t>(bytes)});
    std::memcpy(history.snapshots_.back().levels.data(), row, bytes);
    row += words_for(bytes);
  }
  return history;
}

}  // namespace headlight
