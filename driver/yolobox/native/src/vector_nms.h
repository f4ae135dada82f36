// NMS within one class: one box against a vector of worse ones. Every operation rounds as
// Paddle's does, and comparisons face the same way, so that NaN takes the same path.
#pragma once

#include "vector.h"

namespace yolobox::VARIANT {

// Compares the box at one rank with those after it, a vector at a time.
class Leader {
 public:
  Leader(const RankedBoxes& boxes, Index rank, const NmsSettings& settings)
      : boxes_(boxes),
        x0_(splat(boxes.x0[rank])),
        y0_(splat(boxes.y0[rank])),
        x1_(splat(boxes.x1[rank])),
        y1_(splat(boxes.y1[rank])),
        edge_(splat(settings.normalized ? 0 : 1)),
        area_(area(x0_, y0_, x1_, y1_)) {}

  INLINE Ints touches(Index first) const {
    return ~((x0_ > load(boxes_.x1 + first)) | (x1_ < load(boxes_.x0 + first)) |
             (y0_ > load(boxes_.y1 + first)) | (y1_ < load(boxes_.y0 + first)));
  }

  INLINE Floats iou(Index first, Ints touching) const {
    const Floats x0 = load(boxes_.x0 + first), y0 = load(boxes_.y0 + first);
    const Floats x1 = load(boxes_.x1 + first), y1 = load(boxes_.y1 + first);
    const Floats width = (x1_ < x1 ? x1_ : x1) - (x0 < x0_ ? x0_ : x0) + edge_;
    const Floats height = (y1_ < y1 ? y1_ : y1) - (y0 < y0_ ? y0_ : y0) + edge_;
    const Floats shared = width * height;
    return only(touching, shared / (area(x0, y0, x1, y1) + area_ - shared));
  }

 private:
  INLINE Floats area(Floats x0, Floats y0, Floats x1, Floats y1) const {
    return only(~((x1 < x0) | (y1 < y0)), (x1 - x0 + edge_) * (y1 - y0 + edge_));
  }

  const RankedBoxes boxes_;
  const Floats x0_, y0_, x1_, y1_, edge_, area_;
};

INLINE void fill(float* values, Index count, float value) {
  for (Index first = 0; first < count; first += kLanes) store(values + first, splat(value));
}

// Loops start at a whole vector, so that each load meets exactly one earlier store. The lanes
// that they cover too early belong to boxes whose outcome has been taken already.
INLINE Index vector_after(Index rank) { return (rank + 1) / kLanes * kLanes; }

inline void greedy(const RankedBoxes& boxes, const NmsSettings& settings, float* factors) {
  const Index count = boxes.count;
  float* const worst = boxes.largest_iou;  // with the kept boxes; a NaN sticks
  fill(worst, count, -kInfinity);
  float threshold = settings.nms_threshold;
  const bool zero_can_suppress = threshold < 0 || settings.nms_eta < 0;
  for (Index rank = 0; rank < count; ++rank) {
    const bool stays = worst[rank] <= threshold;
    factors[rank] = stays;
    if (!stays || rank + 1 == count) continue;
    if (settings.nms_eta < 1 && threshold > 0.5f) threshold *= settings.nms_eta;
    const Leader leader(boxes, rank, settings);
    for (Index first = vector_after(rank); first < count; first += kLanes) {
      const Floats before = load(worst + first);
      const Ints alive = before <= threshold, touching = leader.touches(first);
      if (!lanes_of(alive & touching) && !zero_can_suppress) continue;
      const Floats iou = leader.iou(first, touching);
      store(worst + first, (alive & ~(iou <= before)) ? iou : before);
    }
  }
}

// The linear factor, or the Gaussian one's exponent: the least exponent gives the least factor.
INLINE Floats decay_terms(Floats iou, float largest, const NmsSettings& settings) {
  if (settings.use_gaussian) return (largest * largest - iou * iou) * settings.gaussian_sigma;
  using Doubles = double __attribute__((vector_size(8 * kLanes)));
  const Doubles ratio = (1.0 - __builtin_convertvector(iou, Doubles)) / (1.0 - largest);
  return __builtin_convertvector(ratio, Floats);
}

// Each row of the IoU matrix is used as it is made, so the matrix is never stored.
inline void decay(const RankedBoxes& boxes, const NmsSettings& settings, float* factors) {
  const Index count = boxes.count;
  fill(boxes.largest_iou, count, 0);
  fill(boxes.least_term, count, settings.use_gaussian ? 0 : 1);
  for (Index rank = 0; rank < count; ++rank) {
    const float largest = boxes.largest_iou[rank], least = boxes.least_term[rank];
    factors[rank] = settings.use_gaussian ? std::exp(least) : least;
    const bool zero_can_decay = largest > 1 || settings.gaussian_sigma < 0;
    const Leader leader(boxes, rank, settings);
    for (Index first = vector_after(rank); first < count; first += kLanes) {
      const Ints touching = leader.touches(first);
      if (!lanes_of(touching) && !zero_can_decay) continue;
      const Floats iou = leader.iou(first, touching), term = decay_terms(iou, largest, settings);
      const Floats ious = load(boxes.largest_iou + first), terms = load(boxes.least_term + first);
      store(boxes.largest_iou + first, iou > ious ? iou : ious);
      store(boxes.least_term + first, term < terms ? term : terms);
    }
  }
}

}  // namespace yolobox::VARIANT
