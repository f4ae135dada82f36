// NMS within one class: one box against a vector of others. Every operation rounds as Paddle's
// does, and comparisons face the same way, so that NaN takes the same path.
#pragma once

#include "vector.h"

namespace yolobox::VARIANT {

struct Corners {
  Floats x0, y0, x1, y1;

  INLINE Floats area(float edge) const {
    return only(~((x1 < x0) | (y1 < y0)), (x1 - x0 + edge) * (y1 - y0 + edge));
  }
};

INLINE Ints touching(const Corners& a, const Corners& b) {
  return ~((a.x0 > b.x1) | (a.x1 < b.x0) | (a.y0 > b.y1) | (a.y1 < b.y0));
}

// `edge` is added to each width and height. `touch` is the result of `touching`.
INLINE Floats iou(const Corners& better, const Corners& worse, Ints touch, float edge) {
  const Corners &a = better, &b = worse;
  const Floats width = (a.x1 < b.x1 ? a.x1 : b.x1) - (b.x0 < a.x0 ? a.x0 : b.x0) + edge;
  const Floats height = (a.y1 < b.y1 ? a.y1 : b.y1) - (b.y0 < a.y0 ? a.y0 : b.y0) + edge;
  const Floats shared = width * height;
  return only(touch, shared / (b.area(edge) + a.area(edge) - shared));
}

inline bool suppressed(const float* box, const KeptBoxes& kept, float threshold,
                       const NmsSettings& settings) {
  const Corners own{splat(box[0]), splat(box[1]), splat(box[2]), splat(box[3])};
  const bool zero_can_suppress = threshold < 0;
  Index count = (kept.count - 1) % kMaxLanes + 1;
  for (Index at = kept.newest_block; at >= 0; at = kept.blocks[at].older, count = kMaxLanes) {
    const auto& corners = kept.blocks[at].corners;
    for (Index first = 0; first < count; first += kLanes) {
      const Corners others{load(corners[0] + first), load(corners[1] + first),
                           load(corners[2] + first), load(corners[3] + first)};
      const Ints touch = touching(others, own);
      const LaneSet lanes = first_lanes(count - first);
      if (!(lanes & lanes_of(touch)) && !zero_can_suppress) continue;
      if (lanes & ~lanes_of(iou(others, own, touch, settings.edge) <= threshold)) return true;
    }
  }
  return false;
}

INLINE void fill(float* values, Index count, float value) {
  for (Index first = 0; first < count; first += kLanes) store(values + first, splat(value));
}

// The linear factor, or the Gaussian one's exponent: the least exponent gives the least factor.
INLINE Floats decay_terms(Floats iou, float largest, const NmsSettings& settings) {
  if (settings.use_gaussian) return (largest * largest - iou * iou) * settings.gaussian_sigma;
  using Doubles = double __attribute__((vector_size(8 * kLanes)));
  const Doubles ratio = (1.0 - __builtin_convertvector(iou, Doubles)) / (1.0 - largest);
  return __builtin_convertvector(ratio, Floats);
}

// Each row of the IoU matrix is used as it is made, so the matrix is never stored.
inline void decay(const RankedBoxes& ranked, const NmsSettings& given, float* factors,
                  Interrupt& interrupt) {
  const RankedBoxes boxes = ranked;  // No store can alias these copies.
  const NmsSettings settings = given;
  const Index count = boxes.count;
  fill(boxes.largest_iou, count, 0);
  fill(boxes.least_term, count, settings.use_gaussian ? 0 : 1);
  for (Index rank = 0; rank < count; ++rank) {
    if (rank % 64 == 63) interrupt.check();
    const float largest = boxes.largest_iou[rank], least = boxes.least_term[rank];
    factors[rank] = settings.use_gaussian ? std::exp(least) : least;
    const bool zero_can_decay = largest > 1 || settings.gaussian_sigma < 0;
    const Corners own{splat(boxes.x0[rank]), splat(boxes.y0[rank]), splat(boxes.x1[rank]),
                      splat(boxes.y1[rank])};
    // The loop starts at a whole vector, so that each load meets exactly one earlier store. The
    // lanes that it covers too early belong to boxes whose outcome has been taken already.
    for (Index first = (rank + 1) / kLanes * kLanes; first < count; first += kLanes) {
      const Corners others{load(boxes.x0 + first), load(boxes.y0 + first), load(boxes.x1 + first),
                           load(boxes.y1 + first)};
      const Ints touch = touching(own, others);
      if (!lanes_of(touch) && !zero_can_decay) continue;
      const Floats overlap = iou(own, others, touch, settings.edge);
      const Floats term = decay_terms(overlap, largest, settings);
      const Floats ious = load(boxes.largest_iou + first), terms = load(boxes.least_term + first);
      store(boxes.largest_iou + first, overlap > ious ? overlap : ious);
      store(boxes.least_term + first, term < terms ? term : terms);
    }
  }
}

}  // namespace yolobox::VARIANT
