// The built-in tasks.
#pragma once

#include <headlight/data/task.h>

namespace headlight {

struct InductionOptions {
  Index vocabulary = 64;
  Index context = 64;
  Index min_period = 0;  // 0: a quarter of max_period, and at least 2
  Index max_period = 0;  // 0: half the context, or as many distinct tokens as there are
};

// BOS (token 0), then distinct random tokens that repeat with a period drawn for each row. The loss counts
// every position. Batch::answers holds only the repeats, so accuracy is accuracy on repeats.
Task induction_task(const InductionOptions& options = {});

struct GrammarOptions {
  Index context = 32;
};

// BOS, then sentences such as "the shy dog near a cat often barks .", whose verb follows from the subject
// across up to two prepositional phrases. Accuracy counts the verbs. It has a word tokenizer and `parses`;
// the subject's relation is "nsubj".
Task grammar_task(const GrammarOptions& options = {});

struct MarkovOptions {
  Index states = 3;  // the vocabulary; there is no BOS
  Index context = 64;
};

// Each row follows its own Markov chain, with Dirichlet(1) transitions. Its `loss_levels` are "uniform",
// "unigram" and "bigram" (the Bayes predictor), measured on the validation rows.
Task markov_task(const MarkovOptions& options = {});

struct FileOptions {
  Index context = 64;
  std::optional<Tokenizer> tokenizer;  // none: text goes by its own characters, and token files have none
  Index vocabulary = 0;                // 0: the tokenizer's size, or else the largest token plus one
  double validation_share = 0.1;       // the end of the data; 1 makes all of it validation, for evaluating
  std::string field;                   // column, JSON field or HDF5 dataset; by default "text" or "tokens"
  std::string encoding;                // as iconv names it; by default UTF-8 or UTF-16
  // The tokens that end a text for the model. One goes between documents: the tokenizer's end-of-text token
  // if that is among them or there are none, and else the first.
  std::vector<Token> eos;
  Index rules = 2;  // 1 gives the tokens of runs that stored no data_rules; docs/data.md has the differences
};

// Next-token prediction on a text, CSV, TSV, JSON Lines, a .bin (nanoGPT or llm.c), .npy or HDF5 token array,
// or a folder of such files. Token files are streamed. Training windows spread evenly; validation windows
// don't overlap, and predict every validation token but the first.
Task file_task(const std::filesystem::path& path, const FileOptions& options = {});

}  // namespace headlight
