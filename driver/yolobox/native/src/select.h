// From the candidates of a frame to its final detections, wherever they were decoded.
#pragma once

#include <array>

#include "nms.h"

namespace yolobox {

// It never changes once it is made, so threads may share it.
class Selector {
 public:
  // Reads a `Selection`, and the `letterbox` and `clip` of a `FrameSpec`.
  Selector(const Kernels&, const Settings&);

  // No score that is at or below this can be chosen.
  float threshold() const { return threshold_; }

  // The height and width in whose pixels the heads are decoded, for a photo's height and width.
  std::array<int32_t, 2> decode_size(const int32_t* photo) const {
    return letterbox_ ? input_ : std::array<int32_t, 2>{photo[0], photo[1]};
  }

  // The detections in the photos' pixels, by image and then best first. `found` may be in any
  // order, and `sizes` holds the height and width of each photo. It throws std::invalid_argument
  // if a candidate's image or class is out of range.
  std::vector<Candidate> finish(const std::vector<Candidate>& found, const int32_t* sizes,
                                Index images, Interrupt&) const;

 private:
  Nms nms_;
  float threshold_;
  int32_t background_;
  bool letterbox_, clip_;
  std::array<int32_t, 2> input_{};  // This is the height and width of a letterboxed input.
};

}  // namespace yolobox
