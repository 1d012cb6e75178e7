// The order of work on one set of rows: a quick look for a law, then each vocabulary in turn.
#pragma once

#include "growth/grower.hpp"

namespace termwise {

// What the quick look found under one transform.
struct Lead {
  Transform transform = Transform::identity;
  std::vector<Form> forms;  // the best last
  double error = 1;         // of the best, on the scale of the target itself
  double score = kInfinity;
  bool nested = false;  // whether the best has an exponential, or a power of a sum, that a transform might undo
};

class Course {
 public:
  // Is given each vocabulary's ladder, with the frame that its terms lie on.
  using Record = std::function<void(const Frame&, const Ladder&)>;

  Course(const Data& data, const Indices& rows, const GrowthOptions& options, Monitor& monitor)
      : data_(data), rows_(rows), options_(options), monitor_(monitor) {}

  // Every vocabulary that the options ask for.
  void run_all(const Record& record);
  // One vocabulary under the first transform, with its constants rounded. `seeds` are forms to try as well.
  void run_one(Vocabulary vocabulary, const std::vector<Form>& seeds, const Record& record);

 private:
  Lead look(Transform transform) const;
  Lead best_transformed(const Lead& plain) const;
  Ladder grow_transformed(Grower& grower, const Lead& lead, const std::vector<Form>& seeds) const;

  const Data& data_;
  const Indices& rows_;
  const GrowthOptions& options_;
  Monitor& monitor_;
};

}  // namespace termwise
