// A prepared frame of the CPU place: from the tensors of a network to final detections.
#pragma once

#include "jobs.h"
#include "select.h"

namespace yolobox {

class Frame {
 public:
  Frame(const Kernels&, const std::vector<Settings>& heads, const Settings& selection);

  Index images() const { return images_; }
  const std::vector<TensorSize>& tensors() const { return tensors_; }

  // Gives what `Selector::finish` gives. `sizes` holds the height and width of each photo.
  std::vector<Candidate> run(const void* const* tensors, const int32_t* sizes, Interrupt&) const;

 private:
  Selector selector_;
  std::vector<Decoder> decoders_;
  std::vector<TensorSize> tensors_;
  Index images_;
};

}  // namespace yolobox
