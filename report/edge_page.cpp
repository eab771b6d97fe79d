// Gathers what web/circuit.js shows.
#include <headlight/report/detail/edge_finding.h>
#include <headlight/report/detail/finding.h>
#include <headlight/report/detail/graph_json.h>
#include <headlight/report/detail/model_json.h>
#include <headlight/report/edge_report.h>

#include <nlohmann/json.hpp>

namespace headlight {

void write_circuit_page(const std::filesystem::path& file, const ModelView& model, const EdgeCircuit& circuit,
                        const Analysis& analysis, const ReportOptions& options) {
  nlohmann::json data = detail::model_json(model, analysis, options, "the first clean prompt");
  data["graph"] = detail::graph_json(circuit);
  detail::write_page(file, detail::circuit_page, options.title.empty() ? "A model" : options.title,
                     detail::with_run_state(detail::describe_circuit(circuit), options),
                     data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace headlight
