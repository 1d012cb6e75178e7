// The model file of docs/model-format.md.
#include <cerrno>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "text/spelling.hpp"
#include "text/term_writer.hpp"

namespace termwise {
namespace {

// The limits within which Python loads a file. The first two leave out the entries of lookups.
constexpr std::size_t kLongestTerm = 10'000, kLongestTerms = 200'000, kLongestWithLookups = 4'000'000;
constexpr std::size_t kLargestFile = std::size_t{16} << 20;

std::string json_string(const std::string& text) { return quoted_text(text, '"', Syntax::json); }

std::string json_bound(double bound) { return std::isfinite(bound) ? number_text(bound) : "null"; }

void require_loadable(bool condition) {
  if (!condition) throw std::invalid_argument("the equation is too long for a model file");
}

// Writes beside the destination and then renames, under a name that no other thread or process is likely to have.
void write_atomically(const std::filesystem::path& path, const std::string& content) {
  namespace fs = std::filesystem;
  const fs::path destination = fs::weakly_canonical(path);
  const fs::file_status earlier = fs::status(destination);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    throw fs::filesystem_error("not a regular file", path, std::make_error_code(std::errc::invalid_argument));
  }
  const auto stamp = std::chrono::steady_clock::now().time_since_epoch().count();
  const auto thread = std::hash<std::thread::id>{}(std::this_thread::get_id());
  const fs::path temporary = destination.parent_path() / (".termwise-" + std::to_string(thread ^ stamp));
  errno = 0;
  std::ofstream file(temporary, std::ios::binary);
  file << content;
  file.close();
  std::error_code error, ignored;
  if (!file) error.assign(errno != 0 ? errno : EIO, std::generic_category());
  if (!error && fs::exists(earlier)) fs::permissions(temporary, earlier.permissions(), ignored);
  if (!error) fs::rename(temporary, destination, error);
  if (!error) return;
  fs::remove(temporary, ignored);
  throw fs::filesystem_error("cannot save the model", path, error);
}

}  // namespace

std::string to_json(const Equation& equation, const Names& names, std::optional<Loss> loss) {
  require_writable(equation);
  if (loss && static_cast<std::size_t>(*loss) >= kLossNames.size()) throw std::invalid_argument("the loss is unknown");
  TermWriter writer(names, 0);
  std::string terms, weights, levels, fields;
  std::size_t length = 0;
  for (std::size_t t = 0; t < equation.terms.size(); ++t) {
    const std::size_t listed = writer.listed();
    const std::string term = writer.term(equation.terms[t]);
    const std::size_t own = term.size() - (writer.listed() - listed);
    require_loadable(own <= kLongestTerm && term.size() <= kLongestWithLookups && (length += own) <= kLongestTerms);
    append(terms, ", ", json_string(term));
    append(weights, ", ", number_text(equation.weights[t]));
  }
  for (int column : writer.labelled_columns()) {
    std::string labels;
    for (const std::string& label : names.levels[column]) append(labels, ", ", json_string(label));
    append(levels, ", ", json_string(writer.name_of(column)) + ": [" + labels + "]");
  }

  const auto add = [&](const char* key, const std::string& value) {
    append(fields, ",\n", "  " + json_string(key) + ": " + value);
  };
  add("format", json_string("termwise-equation"));
  add("version", "3");
  add("name", json_string(names.target));
  add("intercept", number_text(equation.intercept));
  add("terms", "[" + terms + "]");
  add("weights", "[" + weights + "]");
  add("transform", json_string(kTransformNames[static_cast<int>(equation.transform)]));
  add("sign", std::to_string(equation.sign));
  if (std::isfinite(equation.lowest) || std::isfinite(equation.highest)) {
    add("bounds", "[" + json_bound(equation.lowest) + ", " + json_bound(equation.highest) + "]");
  }
  if (!names.exposure.empty()) add("exposure", json_string(names.exposure));
  if (loss) add("loss", json_string(kLossNames[static_cast<int>(*loss)]));
  if (!levels.empty()) add("levels", "{" + levels + "}");
  fields = "{\n" + fields + "\n}\n";
  require_loadable(fields.size() <= kLargestFile);
  return fields;
}

void save(const std::string& path, const Equation& equation, const Names& names, std::optional<Loss> loss) {
  if (path.empty()) throw std::invalid_argument("the path is empty");
  write_atomically(std::filesystem::absolute(std::filesystem::u8path(path)), to_json(equation, names, loss));
}

}  // namespace termwise
