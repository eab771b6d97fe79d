#pragma once

#include <headlight/inspect/detail/offsets.h>
#include <headlight/inspect/detail/pattern_stream.h>
#include <headlight/inspect/detail/periods.h>

namespace headlight::detail {

// Everything about scoring that does not depend on the weights, for the layers of one reach.
class ScoringPlan {
 public:
  struct HeadTallies {
    std::vector<Tally> measures;
    std::vector<Tally> offsets;
    Weights weights = Weights::shares;
  };
  using LayerTallies = std::vector<HeadTallies>;

  struct PreparedMeasure {
    std::size_t index = 0;       // among all the measures
    std::vector<RoleKeys> rows;  // none for a measure without looks_at
  };
  struct PreparedBatch {
    Batch batch;
    std::vector<PresentTokens> rows;
    std::vector<PreparedMeasure> measures;
  };

  ScoringPlan(const Probe& probe, std::vector<Measure> measures, const Reach& reach);

  const std::vector<PreparedBatch>& batches() const { return batches_; }
  LayerTallies new_layer(Index heads) const;
  void tally(const PreparedBatch& batch, const PatternPiece& piece, LayerTallies& layer) const;
  std::vector<HeadScores> conclude(Index layer, const LayerTallies& tallies) const;

 private:
  void add_batches(const Probe& probe);
  void tally_entropy(const PreparedBatch& batch, const PatternPiece& piece, const std::vector<float>& sunk,
                     std::size_t index, LayerTallies& layer) const;
  void tally_offsets(const PreparedBatch& batch, const PatternPiece& piece, LayerTallies& layer) const;
  Score measured(std::size_t index, const HeadTallies& head) const;
  Score::Doubt doubt_about(const Score& score, std::size_t index, const HeadTallies& head,
                           const std::vector<Score>& earlier) const;

  Reach reach_;
  std::vector<Measure> measures_;
  std::vector<PreparedBatch> batches_;
  std::vector<Score> blank_scores_;  // each measure's name, chance level, probe and rule
  std::vector<Periods> periods_;     // of each measure
  OffsetPlan offsets_;
  Index longest_row_ = 0;  // of the probe, without padding
};

Probe idle_probe(const Probe& probe);  // the probe up to its first repeat

// Of one layer's whole patterns, [batch, head, query, key], as the heads of layer 0.
std::vector<HeadScores> score_layer(const Tensor& patterns, const Batch& batch,
                                    const std::vector<Role>& roles, const Reach& reach);

}  // namespace headlight::detail
