// Attention patterns through training, for the report's step slider.
#pragma once

#include <headlight/data/task.h>
#include <headlight/inspect/head.h>

#include <filesystem>

namespace headlight {

// Every head's pattern on one short sequence, a byte for each value. It keeps at most 48 snapshots, and fewer
// for a model with very many heads. To make room it drops the one around which the patterns change least, so
// a brief phase change survives a long run.
class PatternHistory {
 public:
  struct Snapshot {
    Index step = 0;
    std::vector<std::uint8_t> levels;  // [head, query, key]; the attention is (level / 255)^2
  };

  PatternHistory() = default;  // has no sequence, and records nothing
  PatternHistory(std::string name, std::vector<Token> tokens);

  // On repeated random tokens for the induction task, and on the start of a validation row for any other.
  PatternHistory(const TransformerConfig& config, const Task& task);

  // Replaces any snapshots from this step on, as a resumed run needs. It leaves the model as it was.
  // If the view has an example, the first row of that replaces the sequence.
  void record(Index step, const ModelView& model);

  void save(const std::filesystem::path& file) const;             // HDF5, written atomically
  static PatternHistory load(const std::filesystem::path& file);  // a damaged file is an InputError

  const std::string& name() const { return name_; }  // of the sequence
  const std::vector<Token>& tokens() const { return tokens_; }
  const std::vector<Head>& heads() const { return heads_; }
  const std::vector<Snapshot>& snapshots() const { return snapshots_; }

 private:
  void drop_least_changed();

  std::string name_;
  std::vector<Token> tokens_;
  std::vector<Head> heads_;
  std::vector<Snapshot> snapshots_;
};

}  // namespace headlight
