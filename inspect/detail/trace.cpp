// Finds a model's structure by running it once.
#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/structure.h>
#include <headlight/nn/attention.h>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace headlight::detail {
namespace {

// One arrival at a hook point.
struct Arrival {
  Point point;
  HookAxes axes;
  Tensor value;

  std::string owner() const { return std::string(owner_of(point.hook)); }
  bool is(std::string_view name) const { return point.hook.substr(owner().size()) == name; }
  bool has_heads() const { return axes.head >= 0; }
  bool has_keys() const { return axes.key >= 0; }
};

// Tells a pattern from the scores before it, which have the same axes.
bool holds_weights(const Arrival& arrival) {
  const double fullest = max(sum(arrival.value, arrival.axes.key)).item();
  return min(arrival.value).item() >= 0 && fullest > 0 && fullest < 1.001;
}

bool looks_only_back(const Arrival& pattern) {
  const Index length = pattern.value.size(pattern.axes.key);
  const auto along = [&](int axis) { return reshape(arange(length), Shape{1, 1, 1, 1}.with(axis, length)); };
  const Tensor later = along(pattern.axes.key) > along(pattern.axes.position);
  return !(max(where(later, abs(pattern.value), 0.0)).item() > 0);
}

void check_axes(const Arrival& arrival, bool is_pattern) {
  const HookAxes& axes = arrival.axes;
  const auto inner = [](int axis) { return axis >= 1 && axis <= 3; };
  const bool fits = arrival.value.rank() == 4 && inner(axes.head) && inner(axes.position) &&
                    axes.head != axes.position && inner(axes.key) == is_pattern && axes.key != axes.head &&
                    axes.key != axes.position;
  if (fits) return;
  throw InputError(
      fmt::format("{} must be {}, or declare another order of those axes, but it is {}", arrival.point.hook,
                  is_pattern ? "a pattern [batch, head, query, key]" : "[batch, position, head, feature]",
                  to_string(arrival.value.shape())));
}

class Tracer {
 public:
  explicit Tracer(const ModelView& model) : model_(model), module_(model.module()), parts_(model.parts()) {}

  Structure trace() {
    run();
    structure_.sites = parts_.sites.empty() ? find_sites() : parts_.sites;
    for (AttentionSite& site : structure_.sites) complete(site);
    find_stream();
    test_readout();
    return std::move(structure_);
  }

 private:
  // Patterns need a short row, of a length that a model's other sizes seldom share.
  Batch made_up_row(bool has_heads) const {
    const TransformerConfig& config = model_.config();
    std::vector<Token> tokens(has_heads ? std::min<Index>(config.context, 7) : config.context);
    for (std::size_t i = 0; i < tokens.size(); ++i) tokens[i] = static_cast<Token>(i % config.vocab);
    return {tensor({1, std::ssize(tokens)}, tokens)};
  }

  void run() {
    std::map<const HookPoint*, std::string> names;
    bool has_heads = false;
    for (const std::string& name : module_.all_hook_names()) {
      const HookPoint& point = module_.hook_point(name);
      names[&point] = name;
      structure_.visits[name] = 0;
      has_heads = has_heads || point.axes().head >= 0;
    }
    if (names.empty() && !parts_.residual) return;
    batch_ = parts_.example.tokens.defined() ? parts_.example.rows(0, 1) : made_up_row(has_heads);
    const HookTrace trace([&](const HookPoint& point, const Tensor& value) {
      const auto found = names.find(&point);
      if (found == names.end()) return;
      arrivals_.push_back({{found->second, structure_.visits[found->second]++}, point.axes(), value});
    });
    try {
      logits_ = parts_.run(batch_);
    } catch (const InputError& error) {
      throw error.within(fmt::format("running the model on {} tokens, to find its attention: ", length()),
                         "; if it needs extras or a fixed length, give its view an example");
    }
  }

  Index length() const { return batch_.tokens.size(1); }

  // The standard name settles which of a layer's points is meant. Without it, the values and the order do.
  std::vector<AttentionSite> find_sites() const {
    std::vector<AttentionSite> sites;
    std::map<std::string, std::size_t> latest;  // by owner
    for (const Arrival& arrival : arrivals_) {
      if (!arrival.has_heads()) continue;
      const auto part = arrival.has_keys() ? &AttentionSite::pattern : &AttentionSite::z;
      const char* const standard = arrival.has_keys() ? "hook_pattern" : "hook_z";
      const auto found = latest.find(arrival.owner());
      const bool is_open = found != latest.end() && (sites[found->second].*part).empty();
      if (module_.has_hook(arrival.owner() + standard)) {
        if (!arrival.is(standard)) continue;
      } else if (arrival.has_keys() ? !holds_weights(arrival) : !is_open) {
        continue;
      }
      if (!is_open) {
        latest[arrival.owner()] = sites.size();
        sites.emplace_back();
      }
      sites[latest[arrival.owner()]].*part = arrival.point;
    }
    return sites;
  }

  std::vector<Arrival>::const_iterator arrival_at(const Point& point) const {
    module_.hook_point(point.hook);  // lists the valid names
    const auto found = std::find_if(arrivals_.begin(), arrivals_.end(),
                                    [&](const Arrival& arrival) { return arrival.point == point; });
    if (found == arrivals_.end())
      throw InputError(fmt::format("the model's forward pass never reached {}", point.name()));
    return found;
  }

  template <class M>
  M* owning(const Arrival& arrival) const {
    const std::string owner = arrival.owner();
    return dynamic_cast<M*>(owner.empty() ? &module_ : module_.find(owner.substr(0, owner.size() - 1)));
  }

  bool is_in_a_site(const Point& point) const {
    return std::any_of(structure_.sites.begin(), structure_.sites.end(),
                       [&](const AttentionSite& site) { return site.pattern == point || site.z == point; });
  }

  void complete(AttentionSite& site) const {
    if (site.pattern.empty() && site.z.empty()) throw InputError("an attention site needs a pattern or a z");
    auto first = arrivals_.end();
    if (!site.z.empty()) {
      first = arrival_at(site.z);
      check_axes(*first, false);
      site.heads = first->value.size(first->axes.head);
      site.cross = site.cross || first->value.size(first->axes.position) != length();
      const Point result{first->owner() + "hook_result", site.z.visit};
      if (module_.has_hook(result.hook) && structure_.visits.at(result.hook) > result.visit)
        site.result = result;
    }
    if (!site.pattern.empty()) {
      const auto pattern = arrival_at(site.pattern);
      read_pattern(*pattern, site);
      first = std::min(first, pattern);
    }
    site.order = first - arrivals_.begin();
    site.attention = owning<MultiHeadAttention>(*first);
    if (site.attention != nullptr) {
      const AttentionOptions options = site.attention->options();
      site.sink = options.sink.defined();
      site.cross = site.cross || (options.causal && !site.causal);  // it was given a memory
      if (site.causal) site.window = options.window;
    }
    find_input(first, site);
  }

  void read_pattern(const Arrival& pattern, AttentionSite& site) const {
    check_axes(pattern, true);
    const Index heads = pattern.value.size(pattern.axes.head);
    if (!site.z.empty() && heads != site.heads) {
      throw InputError(fmt::format("{} has {} heads, but {} has {}", site.pattern.name(), heads,
                                   site.z.name(), site.heads));
    }
    site.heads = heads;
    site.cross = site.cross || pattern.value.size(pattern.axes.position) != length() ||
                 pattern.value.size(pattern.axes.key) != length();
    site.normalized = holds_weights(pattern) || max(abs(pattern.value)).item() == 0;
    site.causal = !site.cross && looks_only_back(pattern);
  }

  // Walks back from the site to its block's input, unless something else has written to the stream since.
  void find_input(std::vector<Arrival>::const_iterator arrival, AttentionSite& site) const {
    bool is_nearest = true;
    while (arrival != arrivals_.begin()) {
      --arrival;
      if (is_in_a_site(arrival->point) || arrival->is("hook_attn_out") || arrival->is("hook_mlp_out")) return;
      if (arrival->has_heads()) continue;
      if (std::exchange(is_nearest, false)) site.norm = owning<Norm>(*arrival);
      if (arrival->is("hook_resid_pre")) {
        site.residual = arrival->point;
        return;
      }
    }
  }

  // The stream has TransformerLens's names. Whether its writers add up to it is put to the test.
  void find_stream() {
    Tensor total;  // of the writers so far
    Index block = -1;
    const auto write = [&](std::string component, const Arrival& arrival, Point result = {}) {
      structure_.writers.push_back({std::move(component), arrival.point, std::move(result), block});
      total =
          total.defined() && total.shape() == arrival.value.shape() ? total + arrival.value : arrival.value;
    };
    bool adds_up = true;
    std::vector<Point> results;  // of the sites since the last writer
    for (const Arrival& arrival : arrivals_) {
      for (const AttentionSite& site : structure_.sites) {
        if (arrival.point == (site.z.empty() ? site.pattern : site.z)) results.push_back(site.result);
      }
      const bool is_input = arrival.is("hook_resid_pre");
      if (is_input && block < 0 && !(total.defined() && nearly_equal(total, arrival.value))) {
        structure_.writers.clear();
        total = {};
        write("embed", arrival);
      }
      if (is_input) ++block;
      if (block < 0) {
        if (arrival.is("hook_embed")) write("embed", arrival);
        if (arrival.is("hook_pos_embed")) write("pos_embed", arrival);
      } else if (arrival.is("hook_attn_out")) {
        write(fmt::format("{}.attn", block), arrival, results.size() == 1 ? results.front() : Point{});
        results.clear();
      } else if (arrival.is("hook_mlp_out")) {
        write(fmt::format("{}.mlp", block), arrival);
        results.clear();
      }
      if (!is_input && !arrival.is("hook_resid_post")) continue;
      adds_up = adds_up && total.defined() && nearly_equal(total, arrival.value);
      if (arrival.value.rank() != 3 || arrival.value.size(1) != length()) continue;
      (is_input ? structure_.block_inputs : structure_.block_outputs).push_back(arrival.point);
    }
    structure_.itemized = structure_.additive = adds_up && !structure_.block_outputs.empty();
  }

  void test_readout() {
    if (!parts_.readout || !logits_.defined()) return;
    const HookTrace unobserved([](const HookPoint& /*point*/, const Tensor& /*value*/) {});
    const bool is_finite = nearly_equal(logits_, logits_);
    if (parts_.residual && is_finite && !nearly_equal(parts_.readout(parts_.residual(batch_)), logits_))
      throw InputError(
          "the readout of the view's `residual` is not the model's logits; leave `residual` out");
    if (structure_.block_outputs.empty()) return;

    const Tensor last = arrival_at(structure_.block_outputs.back())->value;
    const auto has_last_shape = [&](const Point& point) {
      return arrival_at(point)->value.shape() == last.shape();
    };
    const Tensor& matrix = parts_.output_matrix;
    const bool fits = std::ranges::all_of(structure_.block_inputs, has_last_shape) &&
                      std::ranges::all_of(structure_.block_outputs, has_last_shape) &&
                      (!matrix.defined() || matrix.size(-1) == last.size(-1));
    structure_.reads_out = fits && nearly_equal(parts_.readout(last), logits_);
    structure_.linear_readout =
        structure_.reads_out && matrix.defined() &&
        nearly_equal(linear(parts_.final_norm != nullptr ? (*parts_.final_norm)(last) : last, matrix),
                     logits_);
  }

  const ModelView& model_;
  Module& module_;
  const ModelView::Parts& parts_;
  Batch batch_;
  Tensor logits_;
  std::vector<Arrival> arrivals_;
  Structure structure_;
};

}  // namespace

bool nearly_equal(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype() || a.count() == 0) return false;
  return max(abs(a - b)).item() <= 1e-4 * max(abs(b)).item();
}

std::string_view owner_of(std::string_view hook) { return hook.substr(0, hook.rfind('.') + 1); }

Structure trace_structure(const ModelView& model) {
  const Inspecting inspecting(model);
  const RandomScope own_stream(0);
  Structure structure = Tracer(model).trace();
  std::erase_if(structure.visits, [](const auto& entry) { return entry.second == 1; });
  return structure;
}

}  // namespace headlight::detail
