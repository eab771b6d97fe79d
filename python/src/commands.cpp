// The subcommands, with a user's Python parts in them.
#include "host.h"
#include "models.h"
#include "settings.h"

#include <headlight/cli/call_command.h>
#include <headlight/cli/run_command.h>
#include <headlight/data/text.h>

#include <algorithm>

namespace headlight::python {
namespace {

using KeyTest = std::function<bool(std::span<const Token> tokens, Index query, Index key)>;

// A row's keys are asked about one by one, so its tokens are converted once.
KeyTest key_test(nb::handle function) {
  return [test = Callable::strong(function), row = std::vector<Token>(), converted = Held()](
             std::span<const Token> tokens, Index query, Index key) mutable {
    return test.with([&](const nb::object& holds) {
      if (!converted || !std::ranges::equal(row, tokens)) {
        row.assign(tokens.begin(), tokens.end());
        converted = hold(nb::tuple(nb::cast(row)));
      }
      return static_cast<bool>(nb::bool_(holds(nb::handle(converted.get()), query, key)));
    });
  };
}

// function(module, batch, step, run config)
template <class Result>
BatchFunction<Result> of_batch(nb::handle function) {
  return [callable = Callable::strong(function)](SequenceLayer& model, const Batch& rows,
                                                 const StepContext& context) {
    const Lease lease(model);
    return callable.call<Result>(lease.ref(), rows, context.step, context.config);
  };
}

void bind_options(nb::module_& core) {
  nb::class_<RunConfig>(core, "RunConfig")
      .def("values", [](const RunConfig& self) { return values_of(self); })
      .def_prop_ro("model", [](const RunConfig& self) { return self.model; });

  // It holds its functions strongly, so the package keeps one for no longer than a call.
  nb::class_<RunOptions>(core, "RunOptions")
      .def(nb::init<>())
      .def("set_task", [](RunOptions& self, const Task& task) { self.task = task; })
      .def(
          "add_role",
          [](RunOptions& self, const std::string& name, nb::handle looks_at, const std::optional<Task>& probe,
             double threshold) {
            self.roles.push_back({name,
                                  key_test(looks_at),
                                  probe ? validation_probe(*probe) : Probe(),
                                  {.threshold = threshold}});
          },
          "name"_a, "looks_at"_a, "probe"_a.none(), "threshold"_a)
      .def("add_condition",
           [](RunOptions& self, const std::string& text, nb::handle holds) {
             self.conditions.push_back({text, key_test(holds)});
           })
      .def("set_objective",
           [](RunOptions& self, nb::handle objective) { self.step.objective = of_batch<Tensor>(objective); })
      .def("set_count",
           [](RunOptions& self, nb::handle count) {
             self.step.count = [callable = Callable::strong(count)](const Batch& rows) {
               return callable.call<Index>(rows);
             };
           })
      .def("add_metric", [](RunOptions& self, const std::string& name,
                            nb::handle metric) { self.metrics[name] = of_batch<double>(metric); })
      .def(
          "add_group",
          [](RunOptions& self, const std::string& names, std::optional<double> lr,
             std::optional<double> weight_decay) {
            self.step.groups.push_back({names, lr, weight_decay});
          },
          "names"_a, nb::kw_only(), "lr"_a = nb::none(), "weight_decay"_a = nb::none())
      .def("add_callback", [](RunOptions& self, nb::handle callback) {
        self.callbacks.emplace_back([callable = Callable::strong(callback)](const Progress& at) {
          const Lease lease(*at.model);
          callable.with([&](const nb::object& function) {
            function(lease.ref(), *at.config, "step"_a = at.step, "steps"_a = at.steps, "loss"_a = at.loss,
                     "gradient_norm"_a = at.gradient_norm, "lr"_a = at.lr, "values"_a = at.values);
          });
        });
      });

  nb::class_<PairMetric>(core, "PairMetric")
      .def("__init__", [](PairMetric* self, const std::string& name, nb::handle function) {
        new (self) PairMetric{
            name, [callable = Callable::strong(function)](const Tensor& logits, const PairQuestions& asked) {
              return callable.call<Tensor>(logits, asked.answer, asked.wrong);
            }};
      });
}

// Values are bytes, since a path need not be UTF-8.
std::pair<std::string, std::string> call_subcommand(
    nb::handle watcher, const std::string& subcommand,
    const std::vector<std::pair<std::string, nb::bytes>>& arguments, const RunOptions& options,
    const ModelRef* model, const std::optional<PairMetric>& metric,
    const std::optional<std::filesystem::path>& page) {
  CommandCall request{
      .subcommand = subcommand, .options = options, .metric = metric, .page = page.value_or("")};
  for (const auto& [key, value] : arguments)
    request.arguments.push_back({key, {value.c_str(), value.size()}});
  std::optional<Turn> turn;
  if (model != nullptr) {
    turn.emplace();
    request.model = &model->get();
  }
  const LongCall call(watcher);
  const CommandResult result = call_command(request);
  return {to_valid_utf8(result.text), to_valid_utf8(result.json)};
}

int run_as_command(const std::vector<nb::bytes>& words, const RunOptions& options) {
  std::vector<const char*> argv;
  argv.reserve(words.size());
  for (const nb::bytes& word : words) argv.push_back(word.c_str());
  const HostScope host({.fork = fork_interpreter});
  const WithoutGil released;
  return run_command(static_cast<int>(argv.size()), argv.data(), options);
}

}  // namespace

void bind_commands(nb::module_& core) {
  bind_options(core);
  core.def("call_command", call_subcommand, "watcher"_a, "subcommand"_a, "arguments"_a, "options"_a,
           "model"_a.none(), "metric"_a.none(), "page"_a.none());
  core.def("run_command", run_as_command);
  core.def("command_keys", [](const std::string& subcommand) {
    const InPythonWords words;
    std::vector<std::tuple<std::string, std::string, bool>> keys;
    for (const CommandKey& each : command_keys(subcommand))
      keys.emplace_back(each.key, each.help, each.is_switch);
    return keys;
  });
  core.def("read_log", [](const std::filesystem::path& file) {
    std::vector<std::string> lines;
    read_log(file, [&](const LogLine& line) { lines.push_back(to_json(line)); });
    return lines;
  });
}

}  // namespace headlight::python
