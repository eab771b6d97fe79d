#include <headlight/cli/call_command.h>
#include <headlight/report/edge_report.h>
#include <headlight/train/analysis_options.h>
#include <headlight/train/circuits.h>
#include <headlight/train/run.h>

#include "analysis_flags.h"
#include "page_file.h"
#include "pair_flags.h"

namespace headlight::cli {
namespace {

std::vector<NamedText> first_pair(const PromptPairs& pairs) {
  const PromptPair& pair = pairs.rows.front();
  if (pair.answer.empty()) return {};  // a validation row
  const auto text_of = [&](const std::vector<Token>& prompt) {
    return pairs.tokenizer ? pairs.tokenizer->decode(prompt) : pairs.shown(prompt);
  };
  return {{"first clean prompt", text_of(pair.clean)},
          {"corrupted", text_of(pair.corrupted)},
          {"answer", pairs.shown(pair.answer)},
          {"wrong", pair.wrong.empty() ? "" : pairs.shown(pair.wrong)}};
}

class FindCircuit : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    pairs_.declare(flags, "Options");
    flags.add("--encoding NAME", encoding_, "Of --pairs, such as windows-1252 (default: UTF-8 or UTF-16)");
    flags.add("--method NAME", method_, "How to score the edges: eap-ig (default), eap or exact");
    flags.add("--edges N", options_.edges, "Test the N largest edges, and draw no curve");
    flags.add("--faithfulness 0.9", faithfulness_, "Or find the fewest edges that reach this (default: 0.9)");
    flags.add("--held-out SHARE", options_.held_out,
              "Test on this share of the pairs, and choose on the rest (default: 0, or 0.5 without --pairs)");
    flags.toggle("--over-training", over_training_, "Score and test the circuit at each kept checkpoint too");
    flags.add("--out FILE.html", out_, "Write a page with the graph");
    flags.add("--rows N", rows_, "Shorten longer tables to N rows; 0 keeps every row (default: 24)");
    flags.toggle("--json", json_, "Print JSON");
    flags.add("--ig-steps N", ig_steps_, "The runs that eap-ig averages its gradients over (default: 5)");
    flags.add("--random-circuits N", options_.random_circuits, "How many to test as a baseline (default: 3)");
    flags.add("--seed N", options_.seed, "For those, and for the held-out pairs (default: 0)");
    flags.threads();
  }

  void run() override {
    options_.method = parse_edge_method(canonical_name(method_));
    if (call() != nullptr) pairs_.own_metric = call()->metric;
    check_flags();
    options_.steps = ig_steps_.value_or(options_.steps);
    options_.faithfulness = faithfulness_.value_or(options_.faithfulness);
    const auto opened = open_model(model_);
    const LoadedModel& model = *opened;
    if (over_training_) require_earlier_checkpoints(model);
    const ModelView view(model.module(), model.config());
    const PromptPairs pairs = pairs_.pairs(model, own().task, encoding_);
    const PairMetric metric = pairs_.metric(pairs);

    EdgeCircuit circuit = find_edge_circuit(view, pairs, metric, options_);
    if (over_training_) circuit.training = circuit_over_training(circuit, model, pairs, metric);
    const Analysis heads = json_ && !out_ ? Analysis() : analyze_heads(model, pairs);
    DisplayOptions display = display_options(model, call());
    display.rows = rows_;
    present([&] { return to_text(circuit, heads.heads, display); }, [&] { return to_json(circuit); }, json_);
    if (!out_) return;
    write_circuit_page(*out_, view, circuit, heads,
                       {.title = model_,
                        .tokenizer = model.tokenizer ? &*model.tokenizer : nullptr,
                        .probes = {.bos = model.bos},
                        .tokens = pairs.rows.front().clean,
                        .settings = first_pair(pairs)});
    note_written(*out_);
  }

  void check_flags() const {
    pairs_.check();
    if (options_.edges && faithfulness_) refuse("give --edges or --faithfulness, not both");
    if (!encoding_.empty() && !pairs_.file) refuse("--encoding needs --pairs");
    if (rows_ < 0) refuse("--rows cannot be negative");
    if (ig_steps_ && options_.method != EdgeMethod::eap_ig) refuse("--ig-steps needs --method=eap-ig");
    if (!out_) return;
    check_page_file(*out_);
    if (out_->has_extension() && !canonical_name(out_->extension().string()).starts_with(".htm"))
      refuse("--out writes a page, whose buttons save SVG, PNG and Graphviz text; name an .html file");
  }

  Analysis analyze_heads(const LoadedModel& model, const PromptPairs& pairs) const {
    return analyze_circuit_heads(
        model, task_if_any(model, own().task), pairs,
        {.roles = own().roles, .parts_if_cheap = {.rules = out_.has_value()}, .rules = {own().conditions}});
  }

  std::string model_;
  PairFlags pairs_;
  std::string encoding_;
  std::string method_ = to_string(EdgeOptions().method);
  std::optional<double> faithfulness_;
  std::optional<Index> ig_steps_;
  bool over_training_ = false;
  std::optional<std::filesystem::path> out_;
  Index rows_ = DisplayOptions().rows;
  bool json_ = false;
  EdgeOptions options_;
};

}  // namespace

CommandInfo circuit_command() {
  return {.name = "circuit",
          .make = make_command<FindCircuit>,
          .summary = "Find the edges that compute a behaviour, and test them as a circuit",
          .examples =
              "Examples:\n"
              "  headlight circuit runs/toy --over-training --out circuit.html\n"
              "  headlight circuit openai-community/gpt2 --pairs names.csv --bos --held-out 0.5\n"
              "  headlight circuit openai-community/gpt2 --pairs years.jsonl --metric prob-diff --edges 200"};
}

}  // namespace headlight::cli
