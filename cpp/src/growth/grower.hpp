// Growth on one frame: rounds of proposing terms, searching subsets and tuning, one vocabulary after another.
#pragma once

#include "growth/archive.hpp"
#include "growth/moves.hpp"

namespace termwise {

class Grower {
 public:
  Grower(const Data& data, const Indices& rows, const GrowthOptions& options, Transform transform, Monitor& monitor);

  // Vocabularies must come in order. `seeds` are forms to try as well.
  Ladder grow(Vocabulary vocabulary, const std::vector<Form>& seeds = {});
  // A quick look for a short sum of power laws, in place of the plain vocabulary.
  void probe();
  // The terms with their constants tuned and rounded.
  Terms polished(const Terms& terms) const;

  const Frame& frame() const { return frame_; }
  const Model& best() const { return archive_.best(); }
  Ladder ladder() const;
  // Whether the target follows the columns so closely that a law may be behind it.
  bool is_lawlike() const;

 private:
  void grow_linear();
  void run_rounds(Vocabulary vocabulary, int rounds, int longest);
  void expand(const Model& model, Vocabulary vocabulary, bool first, int keep);
  void run_trials(const std::vector<Trial>& trials);
  void settle(const Model& model);
  void try_form(const Form& form);
  void seek_laws(bool nested);
  void seek_waves(const Model& model, bool afresh);

  // Columns by how much they may matter: those of the model, then by their relation to its residual.
  Indices leading_columns(const Model& model, int most, const std::function<bool(int)>& eligible) const;

  const Indices rows_;
  const GrowthOptions& options_;
  Monitor& monitor_;
  const Frame frame_;
  Dictionary dictionary_;
  Archive archive_;
  Terms columns_;  // each as a term, or null
  MaybeModel linear_;
  std::unordered_set<std::uint64_t> expanded_, settled_;
};

}  // namespace termwise
