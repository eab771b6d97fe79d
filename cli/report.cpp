#include <fmt/format.h>
#include <headlight/autograd/host.h>
#include <headlight/data/text.h>
#include <headlight/report/json.h>
#include <headlight/train/report.h>
#include <headlight/train/run.h>

#include "analysis_flags.h"
#include "page_file.h"
#include "treebank.h"
#include "typed_example.h"

namespace headlight::cli {
namespace {

class Report : public Command {
 public:
  void declare(Flags& flags) override {
    flags.model(model_);
    flags.add("--out FILE.html", out_, "The page to write").required = true;
    flags.add("--text STRING", text_, "Also show the patterns on this text");
    flags.add("--tokens 1,2,3", tokens_, "Or on these token ids; needs no tokenizer");
    flags.add("--data FILE.conllu", treebank_, "Also score syntactic heads on this treebank");
    flags.add("--encoding NAME", encoding_, "Of --data, such as windows-1252 (default: UTF-8 or UTF-16)");
    flags.threads();
  }

  void run() override {
    if (text_ && !tokens_.empty()) refuse("give --text or --tokens, not both");
    if (treebank_ && !is_treebank(*treebank_)) {
      throw InputError(fmt::format("a report's {} must be a .conllu treebank; `{}` takes other files",
                                   spelled("data"), spelled_command("inspect", {{"data"}})));
    }
    if (!treebank_ && !encoding_.empty()) refuse("--encoding needs --data");
    check_page_file(out_);
    const auto opened = open_model(model_);
    const LoadedModel& model = *opened;
    if (text_) {
      tokens_ = model.examples ? typed_example(model, *text_, std::nullopt).tokens.to_vector<Token>()
                               : model.require_tokenizer().encode(*text_);
    }
    // Refuses a bad input before the analysis.
    if (text_ || !tokens_.empty()) sequence_probe(model.config(), tokens_);
    ModelReportOptions options{.title = model.run_folder.empty() ? model_ : "",
                               .tokens = tokens_,
                               .task = own().task,
                               .roles = own().roles,
                               .conditions = own().conditions};
    if (treebank_) {
      options.parsed = read_treebank(*treebank_, model, encoding_);
      if (tokens_.empty()) options.tokens = sentence_to_show(options.parsed, model.config().context);
    }
    const Analysis analysis = write_model_report(out_, model, options);
    if (call() == nullptr) return present(printable(out_.string()) + "\n");
    present([&] { return to_text(analysis, display_options(model, call())); },
            [&] { return to_json(analysis); }, false);
  }

 private:
  std::string model_;
  std::filesystem::path out_;
  std::optional<std::string> text_;
  std::vector<Token> tokens_;
  std::optional<std::filesystem::path> treebank_;
  std::string encoding_;
};

}  // namespace

CommandInfo report_command() {
  return {.name = "report",
          .make = make_command<Report>,
          .summary = "Write one offline HTML page about a model's heads",
          .examples =
              "Examples:\n"
              "  headlight report runs/toy --out toy.html\n"
              "  headlight report openai-community/gpt2 --out gpt2.html --text \"Mr Ash met Mr Ash\"\n"};
}

}  // namespace headlight::cli
