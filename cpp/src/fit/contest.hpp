// Growth under each objective that may suit the target, and beside any law, until one has won.
#pragma once

#include "fit/track.hpp"
#include "laws/search.hpp"

namespace termwise {

class Contest {
 public:
  Contest(const SearchSample& sample, const Law& law, Monitor& monitor);

  const Track& winner() const { return *winner_; }
  // The track under the plainest objective.
  const Track& plainest() const { return *tracks_[0]; }
  // Whether a complete law has won, with no growth.
  bool is_decided() const { return is_decided_; }

 private:
  Track& add(const Objective& objective, Aim aim);
  Track& leader() const;
  void grow_approximations(const Law& law);

  const SearchSample& sample_;
  Monitor& monitor_;
  std::vector<std::unique_ptr<Track>> tracks_;
  bool is_decided_ = false;
  const Track* winner_ = nullptr;
};

}  // namespace termwise
