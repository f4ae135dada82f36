// Chooses among the candidates of one image: which ones meet, and which are cut by a top-k.
#pragma once

#include "kernels.h"
#include "settings.h"

namespace yolobox {

// NMS asks for the box of an entry only when it gets to that entry.
class Boxes {
 public:
  virtual void get(const Entry&, float* box) = 0;

 protected:
  ~Boxes() = default;
};

class Nms {
 public:
  // Reads a `Selection`.
  Nms(const Kernels&, const Settings&);

  // Appends the rows that stay, best first. The entries may be in any order.
  void choose(const std::vector<Entry>&, Boxes&, int32_t image, std::vector<Candidate>& kept,
              Interrupt&) const;

 private:
  enum class Kind { kNone, kGreedy, kMatrix };

  void greedy(const std::vector<Entry>&, Boxes&, int32_t image, std::vector<Candidate>& kept,
              Interrupt&) const;
  void matrix(const std::vector<Entry>&, Boxes&, int32_t image, std::vector<Candidate>& kept,
              Interrupt&) const;

  const Kernels* kernels_;
  Kind kind_;
  Index nms_top_k_, keep_top_k_;
  NmsSettings settings_;
};

}  // namespace yolobox
