#include <headlight/train/sweep/detail/grid.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/fingerprint.h>
#include <headlight/data/detail/json.h>
#include <headlight/data/files.h>
#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>
#include <headlight/models/detail/format.h>
#include <headlight/models/detail/stored_model.h>
#include <headlight/models/settings.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace headlight {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t max_runs = 10'000;

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format("a sweep has at most {} runs", max_runs), "vary");
}

void add_range(std::vector<std::string>& values, std::string_view item) {
  const std::size_t dots = item.find("..");
  const auto first = parse_number<std::uint64_t>(item.substr(0, dots));
  const auto last = parse_number<std::uint64_t>(item.substr(dots + 2));
  if (last < first) throw InputError("the range " + excerpt(item) + " is empty", "vary");
  if (last - first >= max_runs) refuse_size();
  for (std::uint64_t offset = 0; offset <= last - first; ++offset)
    values.push_back(std::to_string(first + offset));
}

// A value as part of a folder's name. One that had to be altered gets a hash, so that names stay distinct.
std::string name_part(const std::string& value) {
  constexpr std::size_t longest = 24;
  std::string part = fs::path(value).filename().string().substr(0, longest);
  for (char& letter : part) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '.' && letter != '-' &&
        letter != '_')
      letter = '+';
  }
  if (part == value) return part.empty() ? "none" : part;
  detail::Fingerprint hash;
  hash.add(value);
  return part + "-" + hash.hex().substr(0, 6);
}

void inherit_dropout(RunConfig& config) {
  try {
    config.model.dropout = load_model_settings(config.from).model.dropout;
  } catch (const InputError&) {
    return;  // the run reports it
  }
}

std::vector<std::string> keys_of(const Sweep& sweep) {
  std::vector<std::string> keys;
  keys.reserve(sweep.vary.size());
  for (const Variation& variation : sweep.vary) keys.push_back(variation.key);
  return keys;
}

}  // namespace

Variation parse_variation(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("expected a setting and its values, as in seed=1,2,3, but got " + excerpt(text), "vary");
  }
  RunConfig scratch;
  const std::vector<Setting> settings = settings_of(scratch);
  const Setting& setting = find_setting(settings, text.substr(0, equals));
  std::vector<std::string> values;
  for (std::string& item : items_between_commas(text.substr(equals + 1))) {
    if (setting.key == "ablate" || setting.key == "freeze") std::replace(item.begin(), item.end(), '+', ',');
    if (setting.kind == Setting::Kind::integer && item.find("..") != std::string::npos) {
      add_range(values, item);
    } else {
      set_setting(scratch, setting.key, item);
      values.push_back(setting.get());  // one spelling for 1e-3 and 0.001
    }
    if (values.size() > max_runs) refuse_size();
  }
  return {setting.key, values};
}

bool holds_sweep(const fs::path& folder) { return detail::is_present(detail::sweep_file(folder)); }

Sweep read_sweep(const fs::path& folder) {
  const fs::path file = detail::sweep_file(folder);
  if (!holds_sweep(folder))
    throw InputError(folder.string() + " holds no sweep; start one there with " + spelled("out"), "resume");
  const nlohmann::json json = detail::read_json_file(file);
  try {
    detail::check_format_version(json.at("format_version").get<std::int64_t>(), file.string());
    Sweep sweep{parse_config(json.at("base").dump()), {}};
    sweep.inherits_dropout = json.value("inherits_dropout", false);
    for (const nlohmann::json& variation : json.at("vary")) {
      sweep.vary.push_back(
          {variation.at("key").get<std::string>(), variation.at("values").get<std::vector<std::string>>()});
    }
    return sweep;
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{} is not a sweep's file: {}", file.string(), error.what()));
  }
}

namespace detail {

Sweep with_absolute_paths(Sweep sweep) {
  make_paths_absolute(sweep.base);
  for (Variation& variation : sweep.vary) {
    for (std::string& value : variation.values) {
      RunConfig given;
      set_setting(given, variation.key, value);
      RunConfig absolute = given;
      make_paths_absolute(absolute);
      for (const Difference& difference : differences(given, absolute)) value = difference.second;
    }
  }
  return sweep;
}

std::vector<GridPoint> expand(const Sweep& sweep) {
  if (sweep.vary.empty())
    throw InputError("a sweep needs something to vary, such as " + spelled("vary", "seed=1..10"), "vary");
  std::vector<GridPoint> grid(1);
  std::set<std::string> keys;
  for (const Variation& variation : sweep.vary) {
    if (!keys.insert(variation.key).second)
      throw InputError(variation.key + " is varied twice; list its values once", variation.key);
    if (variation.values.empty())
      throw InputError(variation.key + " has no values to vary over", variation.key);
    if (grid.size() * variation.values.size() > max_runs) refuse_size();
    std::vector<GridPoint> wider;
    for (const GridPoint& point : grid) {
      for (const std::string& value : variation.values) {
        GridPoint& next = wider.emplace_back(point);
        next.name += (next.name.empty() ? "" : "_") + variation.key + "-" + name_part(value);
        next.values.push_back({variation.key, value});
      }
    }
    grid = std::move(wider);
  }
  std::set<std::string> names;
  for (GridPoint& point : grid) {
    if (!names.insert(point.name).second)
      throw InputError("a value is listed twice, so two runs would be " + point.name, "vary");
    point.config = sweep.base;
    std::vector<SettingChange> changes = {{"data_rules", std::to_string(sweep.base.data_rules)}};
    changes.insert(changes.end(), point.values.begin(), point.values.end());
    apply_changes(point.config, changes);
    if (sweep.inherits_dropout && !point.config.from.empty()) inherit_dropout(point.config);
  }
  return grid;
}

fs::path failure_file(const RunFolder& run) { return run.root / "error.txt"; }

void check_same_sweep(const fs::path& folder, const Sweep& sweep) {
  if (!holds_sweep(folder)) {
    if (RunFolder{folder}.is_run()) refuse_folder(folder.string() + " holds a run");
    for (const char* name : {"results.csv", "report.html"}) {
      if (is_present(folder / name))
        refuse_folder((folder / name).string() + " exists and would be replaced");
    }
    return;
  }
  const Sweep earlier = read_sweep(folder);
  const auto refuse = [&](const std::string& difference) {
    refuse_folder(fmt::format("{} holds another sweep, {}", folder.string(), difference));
  };
  if (keys_of(earlier) != keys_of(sweep)) refuse("which varies other settings");
  for (const Difference& difference : differences(earlier.base, sweep.base)) {
    if (difference.key != "steps")
      refuse(fmt::format("with {} = {}", difference.key, excerpt(difference.first)));
  }
  if (sweep.base.steps < earlier.base.steps) refuse(fmt::format("of {} steps", earlier.base.steps));
}

void warn_of_dropped_values(const fs::path& folder, const Sweep& sweep) {
  if (!holds_sweep(folder)) return;
  const Sweep earlier = read_sweep(folder);
  for (std::size_t i = 0; i < sweep.vary.size(); ++i) {
    const std::set<std::string> kept(sweep.vary[i].values.begin(), sweep.vary[i].values.end());
    std::string dropped;
    for (const std::string& value : earlier.vary[i].values) {
      if (!kept.contains(value)) dropped += (dropped.empty() ? "" : ",") + value;
    }
    if (dropped.empty()) continue;
    send_warning(
        fmt::format("the runs with {} = {} stay, but are left out of the results; list those values "
                    "too to include them",
                    sweep.vary[i].key, excerpt(dropped)));
  }
}

void write_sweep(const fs::path& folder, const Sweep& sweep) {
  nlohmann::json json{{"format_version", format_version},
                      {"base", nlohmann::json::parse(to_json(sweep.base))}};
  if (sweep.inherits_dropout) json["inherits_dropout"] = true;
  for (const Variation& variation : sweep.vary)
    json["vary"].push_back({{"key", variation.key}, {"values", variation.values}});
  write_file(sweep_file(folder), json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

bool is_finished(const RunFolder& run, Index steps) {
  try {
    return is_present(run.report()) && !is_present(failure_file(run)) &&
           read_model_header(run.model()).step == steps;
  } catch (const InputError&) {
    return false;  // a resume writes the model again
  }
}

}  // namespace detail
}  // namespace headlight
