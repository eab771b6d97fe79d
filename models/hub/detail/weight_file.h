#pragma once

#include <headlight/data/safetensors.h>
#include <headlight/models/hub/detail/weights.h>
#include <headlight/nn/transformer.h>

namespace headlight::detail {

// Opening checks the file against the config: it has every parameter, in the right shape, and no other.
class WeightFile {
 public:
  WeightFile(std::filesystem::path path, const Family& family, const TransformerConfig& config);
  void read_into(Transformer& model) const;

 private:
  void locate(HubWeight& weight, const Family& family, bool tied) const;
  void check_for_others(const Family& family, bool tied) const;
  void check_tied(const Tensor& embedding) const;
  void read(const HubWeight& weight, Tensor view) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  std::filesystem::path path_;
  SafetensorsReader reader_;
  std::vector<HubWeight> weights_;
  std::string output_ = "lm_head.weight";  // the output matrix's name, if the file has one
};

}  // namespace headlight::detail
