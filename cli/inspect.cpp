#include <headlight/autograd/host.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/cli/call_command.h>
#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>
#include <headlight/inspect/activations.h>
#include <headlight/inspect/memory.h>
#include <headlight/models/answer.h>
#include <headlight/models/memory.h>
#include <headlight/report/json.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/run.h>
#include <headlight/train/signals.h>

#include <fmt/format.h>

#include <algorithm>

#include "analysis_flags.h"
#include "pair_flags.h"
#include "treebank.h"
#include "typed_example.h"

namespace headlight::cli {
namespace {

struct PartFlag {
  const char* name;
  bool AnalysisParts::*part;
  const char* help;
};

constexpr std::array<PartFlag, 9> part_flags = {{
    {"--rules", &AnalysisParts::rules,
     "Find each head's rule and test it (default for a small model or your own input)"},
    {"--circuit", &AnalysisParts::circuit,
     "Find the induction circuit and test it (default if that costs little)"},
    {"--effects", &AnalysisParts::effects, "Ablate each head in turn (default if that costs little)"},
    {"--importance", &AnalysisParts::importance, "Rank all the heads by one backward pass"},
    {"--composition", &AnalysisParts::composition,
     "Q-, K- and V-composition of the weights, against random ones"},
    {"--attribution", &AnalysisParts::attribution, "Each head's and layer's direct share of the right logit"},
    {"--lens", &AnalysisParts::lens, "What the model would predict after each layer"},
    {"--patching", &AnalysisParts::patching,
     "Patch clean activations into a corrupted run, by head and position"},
    {"--paths", &AnalysisParts::paths,
     "Patch the direct paths into --head, or into the heads that matter most"},
}};

// A sequence that is given either as text or as ids.
struct SequenceFlags {
  bool given() const { return text || ids; }

  std::vector<Token> tokens(const LoadedModel& model, const char* names) const {
    if (text && ids) refuse(fmt::format("give only one of {}", names));
    return text ? model.require_tokenizer().encode(*text) : ids.value_or(std::vector<Token>());
  }

  std::optional<std::string> text;
  std::optional<std::vector<Token>> ids;
};

Index longest_length(const Probe& probe) {
  Index length = 0;
  for (const Batch& batch : probe.batches) length = std::max(length, batch.tokens.size(1));
  return length;
}

// A rule's pattern is dumped with the real one.
std::vector<std::string> hook_names(const std::string& list) {
  constexpr std::string_view rule = "rule_pattern";
  std::vector<std::string> names = list_items(list);
  for (std::string& name : names) {
    if (name.ends_with(rule)) name.replace(name.size() - rule.size(), rule.size(), "hook_pattern");
  }
  return names;
}

class Inspect : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    flags.add("--text STRING", input_.text,
              "Run this text as it is, or as an example's input (default: the standard probe)");
    flags.add("--tokens 1,2,3", input_.ids, "Run these token ids; needs no tokenizer");
    data_.declare(
        flags,
        "Run a sample of this file of text, tokens or examples, or score syntax on a .conllu treebank");
    flags.add("--sample N", sample_,
              "How many tokens of --data or of the validation set to run (default: a few thousand)");
    flags.add("--head L.H", head_, "Show this head: its scores, a heat map and its weights");
    ablation_.declare(flags);
    flags.add("--dump FILE.h5", dump_, "Write the tokens, the logits and the activations to an HDF5 file");
    flags.add("--hooks NAME,NAME", hooks_, "Dump only these, such as hook_pattern or 'blocks.0.*'");
    flags.add("--rows N", rows_, "Shorten longer tables to N rows; 0 keeps every row (default: 24)");
    flags.toggle("--json", json_, "Print JSON");
    flags.threads();

    for (const PartFlag& flag : part_flags)
      flags.toggle(flag.name, asked_.*flag.part, flag.help).group = "Analyses";
    flags.toggle("--all", all_, "Every analysis above").group = "Analyses";
    flags.toggle("--scores-only", scores_only_, "No analysis but those that are named").group = "Analyses";
    flags.add("--rule-budget N", rule_budget_, "Let the rules' search and tests take N times the usual work")
        .group = "Analyses";

    pairs_.declare(flags, "Prompt pairs: the analyses are then in terms of a metric");

    const char* const patching = "Patching your own input";
    flags.add("--corrupt STRING", corrupted_.text, "The corrupted text, of as many tokens").group = patching;
    flags.add("--corrupt-tokens 1,2,3", corrupted_.ids, "The same, as ids").group = patching;
    flags
        .add("--answer STRING", answer_.text,
             "The one token that should follow, or an example's answer; every loss is then on it alone")
        .group = patching;
    flags.add("--answer-token N", answer_.ids, "The same, as an id").group = patching;

    flags.add("--periods 25,50", periods_, "The lengths of the standard probe's repeats").group = "Probes";
    flags.add("--sequences N", options_.probes.sequences, "How many sequences of each period").group =
        "Probes";
    flags.add("--seed N", options_.probes.seed, "The standard probe's seed (default: 0)").group = "Probes";
    flags.add("--min-pairs N", options_.min_pairs, "Leave out relations with fewer pairs (default: 100)")
        .group = "Probes";
  }

  void run() override {
    if (call() != nullptr) pairs_.own_metric = call()->metric;
    check_flags();
    const auto opened = open_model(model_);
    const LoadedModel& model = *opened;
    const ModelView view(model.module(), model.config());
    const std::vector<std::string> hooks =
        hooks_ ? select_hooks(view.module(), hook_names(*hooks_)) : std::vector<std::string>();
    choose_heads(view);
    read_input(model, view);
    choose_parts(view);
    options_.roles = own().roles;
    options_.rules = {.conditions = own().conditions,
                      .budget = rule_budget_.value_or(1),
                      .focus = asked_.rules ? options_.focus : std::nullopt};
    const std::optional<Task> task = task_if_any(model, own().task);
    if (model.run && !task && options_.input.batches.empty()) leave_out_losses();
    options_ = analysis_options(model, task, std::move(options_), sample_);
    check_memory(view, hooks);

    const Analysis analysis = analyze(view, options_);
    const Ablation ablation(view, analysis.ablated, analysis.means);
    if (dump_) {
      const StopSignals signals;  // so that an unfinished file is removed
      dump_activations(
          view, shown_input(view, analysis).batches, *dump_, hooks,
          {options_.rules.tokenizer, analysis.rules ? analysis.rules->heads : std::vector<HeadRule>()});
      note_written(*dump_);
    }
    present([&] { return text(model, view, analysis); }, [&] { return to_json(analysis); }, json_);
    if (call() != nullptr && !call()->page.empty()) write_page(model, view, analysis);
  }

  void write_page(const LoadedModel& model, const ModelView& view, const Analysis& analysis) const {
    ReportOptions page{.title = model_,
                       .tokenizer = model.tokenizer ? &*model.tokenizer : nullptr,
                       .probes = options_.probes};
    if (input_.given()) page.tokens = options_.input.batches.front().tokens.to_vector<Token>();
    if (options_.pairs) page.tokens = options_.pairs->rows.front().clean;
    write_report(call()->page, view, analysis, page);
  }

  void check_flags() const {
    if (input_.given() && data_.file) refuse("give only one of --text, --tokens and --data");
    if (pairs_.given() && (input_.given() || data_.file || corrupted_.given() || answer_.given()))
      refuse(
          "--pairs and --metric bring their own input; leave out --text, --tokens, --data, --corrupt and "
          "--answer");
    pairs_.check();
    DataFlags of_data = data_;
    if (pairs_.file) of_data.encoding.clear();
    of_data.check();
    if (data_.file && is_treebank(*data_.file) && (data_.context || !data_.field.empty()))
      refuse("a treebank is read sentence by sentence; leave out --context and --field");
    if ((corrupted_.given() || answer_.given()) && !input_.given()) {
      refuse("--corrupt and --answer go with an input of your own; add --text or --tokens");
    }
    if ((asked_.patching || asked_.paths) && input_.given() && !corrupted_.given()) {
      refuse(
          "patching your own input needs a corrupted one of as many tokens; add --corrupt or "
          "--corrupt-tokens");
    }
    if (hooks_ && !dump_) refuse("--hooks chooses what --dump writes; add --dump=FILE.h5");
    if (sample_.value_or(1) < 1 || options_.min_pairs < 1)
      refuse("--sample and --min-pairs must be at least 1");
    if (rows_ < 0) refuse("--rows cannot be negative");
  }

  void choose_heads(const ModelView& model) {
    options_.ablate = ablation_.heads(model);
    options_.zero_ablation = ablation_.zero;
    if (!head_) return;
    const std::vector<Head> heads = parse_heads(model, *head_);
    if (heads.size() != 1) refuse("--head takes one head, as in --head=" + to_string(heads.front()));
    options_.focus = heads.front();
  }

  void read_input(const LoadedModel& model, const ModelView& view) {
    const TransformerConfig& config = model.config();
    options_.probes.periods.assign(periods_.begin(), periods_.end());
    if (model.examples && input_.text) return read_example(model);
    if (pairs_.given()) {
      const PromptPairs& pairs = options_.pairs.emplace(pairs_.pairs(model, own().task, data_.encoding));
      options_.metric = pairs_.metric(pairs);
      options_.input = clean_prompts(view, pairs);
    } else if (input_.given()) {
      options_.input = sequence_probe(config, input_.tokens(model, "--text and --tokens"),
                                      input_.text ? "the given text" : "the given tokens");
    } else if (data_.file && is_treebank(*data_.file)) {
      options_.parsed = read_treebank(*data_.file, model, data_.encoding);
    } else if (data_.file) {
      const Task task = data_.task(model);
      const char* const caveat =
          data_.training_overlap(model, task).empty() ? "" : " (training data included)";
      const Index tokens = sample_ ? *sample_ : sample_tokens(view, task);
      options_.input = validation_probe(task, tokens, data_.file->filename().string() + caveat);
    }
    if (corrupted_.given()) {
      options_.corrupted = sequence_probe(config, corrupted_.tokens(model, "--corrupt and --corrupt-tokens"))
                               .batches.front()
                               .tokens;
    }
    if (answer_.given()) {
      const std::vector<Token> answer = answer_.tokens(model, "--answer and --answer-token");
      if (answer.size() != 1)
        throw InputError(fmt::format("the answer must be one token, not {}", answer.size()));
      options_.answer = answer.front();
    }
  }

  // Patching judges one token: the last of a given answer, or else the first of the model's own.
  void read_example(const LoadedModel& model) {
    if (input_.ids || corrupted_.ids || (answer_.text && answer_.ids))
      refuse("an example takes --text and --corrupt as text, and only one of --answer and --answer-token");
    const std::string input = input_.text.value_or("");
    std::optional<std::vector<Token>> answer = answer_.ids;
    if (answer_.text) answer = model.examples->encode_answer(*answer_.text, model.tokenizer);
    if (!corrupted_.text) {
      options_.input = {answer ? "the given text" : "the text with its own answer",
                        {typed_example(model, input, answer)}};
      answers_itself_ = !answer;
      return;
    }
    if (!answer) {
      const GenerateOptions first{.max_tokens = 1, .sampling = {.temperature = 0}};
      answer = generate_answer(model, example_prompt(model, input), first).tokens;
      if (answer->empty()) refuse("the model's own answer is empty; give one with --answer");
      send_note(worded("without --answer, patching takes the first token of the model's own"));
    }
    options_.input = {"the given text", {typed_example(model, input, answer, false)}};
    options_.corrupted = example_batch(example_prompt(model, *corrupted_.text), *answer).tokens;
    if (const Index extra = options_.corrupted.size(1) - longest_length(options_.input); extra != 0) {
      refuse(fmt::format("--corrupt needs as many tokens as --text, but has {} {}", std::abs(extra),
                         extra > 0 ? "more" : "fewer"));
    }
    options_.answer = answer->back();
  }

  // On random tokens, the loss of a model that learnt something else says nothing about its heads.
  void leave_out_losses() {
    const AnalysisParts asked = options_.parts.value_or(AnalysisParts());
    if (asked.effects || asked.importance || asked.attribution || asked.lens || asked.rules ||
        !options_.ablate.empty()) {
      refuse(
          "this analysis needs the run's validation data, which cannot be had; give an input with "
          "--data, --text or --tokens");
    }
    AnalysisParts& unasked = options_.parts_if_cheap;
    unasked.loss = unasked.effects = unasked.rules = false;
    send_warning("without that data, the loss, the effects of ablation and the rules are left out");
  }

  void choose_parts(const ModelView& model) {
    AnalysisParts& unasked = options_.parts_if_cheap;
    if (!scores_only_) unasked = default_parts(model);
    if (head_) unasked.circuit = unasked.effects = false;
    if (!options_.input.batches.empty()) unasked.circuit = false;  // it would be about another input
    unasked.rules |= !options_.input.batches.empty() && !scores_only_ && !pairs_.given();
    AnalysisParts parts;
    for (const PartFlag& flag : part_flags) parts.*flag.part |= all_ || asked_.*flag.part;
    parts.patching |= corrupted_.given() && !parts.paths;
    parts.rules |= rule_budget_.has_value();
    parts.loss |= input_.given() && !scores_only_;
    if (answers_itself_) parts.loss = unasked.loss = unasked.effects = false;  // it would always be right
    options_.parts = parts;
  }

  void check_memory(const ModelView& model, const std::vector<std::string>& hooks) const {
    const Index length = longest_length(options_.input);
    const auto is_pattern = [&](const std::string& hook) {
      return model.module().hook_point(hook).axes().key >= 0;
    };
    const bool whole = head_ || (dump_ && (hooks.empty() || std::ranges::any_of(hooks, is_pattern)));
    require_memory(analysis_bytes(model, length, whole),
                   fmt::format("{} on rows of {} tokens",
                               whole ? "holding the attention patterns" : "scoring the heads", length),
                   worded("give a shorter input, or --data with a smaller --context"));
  }

  // Random tokens would hide what a syntactic head does.
  bool shows_sentence(const Analysis& analysis) const {
    if (options_.parsed.empty() || !periods_.empty()) return false;
    return data_.file ||
           std::any_of(analysis.heads.begin(), analysis.heads.end(), [&](const HeadScores& each) {
             return each.head == options_.focus && each.has_role("syntactic");
           });
  }

  Probe shown_input(const ModelView& model, const Analysis& analysis) const {
    if (options_.pairs) return {"", {clean_batch(model, *options_.pairs)}};
    if (shows_sentence(analysis))
      return sequence_probe(model.config(), sentence_to_show(options_.parsed, model.config().context));
    if (options_.input.batches.empty() && model.parts().example.tokens.defined())
      return {"", {model.parts().example}};
    Probe probe =
        options_.input.batches.empty() ? repeat_probe(model.config(), options_.probes) : options_.input;
    if (probe.batches.empty()) refuse("this model is too small for the standard probe; give --tokens");
    return probe;
  }

  std::string text(const LoadedModel& model, const ModelView& view, const Analysis& analysis) const {
    DisplayOptions display = display_options(model, call());
    display.rows = rows_;
    if (!options_.focus) return to_text(analysis, display);

    const Head head = *options_.focus;
    const ModelView::AttentionSite site = view.sites()[head.layer];
    const Batch shown = shown_input(view, analysis).batches.front();
    const Tensor present = shown.padding.defined() ? select(nonzero(select(shown.padding, 0, 0)), 1, 0)
                                                   : arange(shown.tokens.size(1));
    const auto tokens = index_select(select(shown.tokens, 0, 0), 0, present).to_vector<Token>();
    std::string text;
    for (const HeadScores& scores : analysis.heads) {
      if (scores.head == head) text += head_details(scores, display) + "\n";
    }
    for (const HeadPattern& pattern : attention_patterns(view, shown, {head})) {
      if (site.cross) continue;
      text += heat_map(index_select(index_select(pattern.pattern, 0, present), 1, present), tokens, display) +
              "\n";
    }
    const ModelView::Parts& parts = view.parts();
    if (site.attention != nullptr && !site.cross && parts.embedding.defined() &&
        parts.output_matrix.defined())
      text += circuit_table(view, head, tokens, display);
    display.head_table = false;
    display.focus = head;
    const std::string rest = to_text(analysis, display);
    return rest.empty() ? text : text + "\n" + rest;
  }

  std::string model_;
  SequenceFlags input_;
  SequenceFlags corrupted_;
  SequenceFlags answer_;
  DataFlags data_;
  PairFlags pairs_;
  std::optional<Index> sample_;
  std::optional<std::string> head_;
  AblationFlags ablation_;
  std::optional<std::filesystem::path> dump_;
  std::optional<std::string> hooks_;
  Index rows_ = DisplayOptions().rows;
  bool json_ = false;
  AnalysisParts asked_;
  bool answers_itself_ = false;
  bool all_ = false;
  std::optional<double> rule_budget_;
  bool scores_only_ = false;
  std::vector<Token> periods_;
  AnalysisOptions options_;
};

}  // namespace

CommandInfo inspect_command() {
  return {.name = "inspect",
          .make = make_command<Inspect>,
          .summary = "Label a model's heads, and find out what they do",
          .examples =
              "Examples:\n"
              "  headlight inspect runs/toy\n"
              "  headlight inspect runs/toy --head 1.0\n"
              "  headlight inspect runs/toy --ablate 0.2 --attribution\n"
              "  headlight inspect runs/toy --tokens 0,5,9,5 --dump run.h5 --hooks hook_pattern\n"
              "  headlight inspect openai-community/gpt2 --pairs names.csv --bos --attribution --patching\n"
              "  headlight inspect openai-community/gpt2 --data treebank.conllu\n"
              "  headlight inspect openai-community/gpt2 --text 'Rome is in' --corrupt 'Oslo is in'"};
}

}  // namespace headlight::cli
