// The arithmetic of the selection stage's NMS. golden/select.py is its model.
#pragma once

#include "yolo_box_select_types.hpp"

namespace yb {

constexpr int COARSE_BITS = 11;  // of a coordinate in the lanes, with its sign

using Coordinate = ap_int<MAGNITUDE_BITS + 2>;
using Length = ap_uint<MAGNITUDE_BITS + 2>;
using Area = ap_uint<2 * MAGNITUDE_BITS + 3>;

// A box in fixed point. Axis 0 runs across, and `high` includes the settings' pixel.
struct Shape {
  Coordinate low[2], high[2];
  Area quota;  // Two boxes hit when their overlap is above the sum of their quotas.
  bool flat;   // Two flat boxes hit when they touch.
};

// A box on the grid of the lanes. Only boxes of one group can hit.
struct Coarse {
  ap_int<COARSE_BITS> low[2], high[2];
  ap_uint<2 * COARSE_BITS> quota;
  ap_uint<12> group;
};

inline ap_uint<SIDE_BITS> pixel_of(int axis, const Selection& selection) {
#pragma HLS INLINE
  return axis == 0 ? selection.pixel_x : selection.pixel_y;
}

// Returns a corner in fixed point, cut towards zero, and clipped if the settings say so.
inline Coordinate coordinate(Word corner, int number, const Selection& selection) {
#pragma HLS INLINE
  using Magnitude = ap_uint<MAGNITUDE_BITS>;
  const ap_int<10> room = headroom(corner, number, selection);
  const Magnitude mantissa = Magnitude(ap_uint<24>(corner | 1 << 23)) << (MAGNITUDE_BITS - 24);
  Magnitude magnitude = room >> 5 == 0 ? Magnitude(mantissa >> ap_uint<5>(room)) : Magnitude(0);
  // A corner that is too large gets here only to be clipped, so its top bit is enough.
  if (room < 0) magnitude[MAGNITUDE_BITS - 1] = 1;

  const Coordinate fixed = corner[31] ? Coordinate(-magnitude) : Coordinate(magnitude);
  const Coordinate least = number < 2 ? selection.left : selection.top;
  const Coordinate most = number < 2 ? selection.right : selection.bottom;
  return !selection.clip ? fixed : fixed < least ? least : fixed > most ? most : fixed;
}

inline Shape shape_of(const Word box[4], const Selection& selection) {
#pragma HLS INLINE
  const auto edge = [&](int number) { return coordinate(box[number], number, selection); };
  const Coordinate left = edge(0), right = edge(1) + selection.pixel_x;
  const Coordinate top = edge(2), bottom = edge(3) + selection.pixel_y;
  const Length width = right - left, height = bottom - top;
  // The quota is the width times the share, rounded up, times the height.
  const ap_uint<Length::width - 1> part =
      (width * selection.share + ((1 << SHARE_BITS) - 1)) >> SHARE_BITS;
  const bool flat = selection.flat_hits && (width == 0 || height == 0);
  return {{left, top}, {right, bottom}, part * height, flat};
}

// Returns whether the IoU of two boxes is above the threshold.
inline bool hits(const Shape& one, const Shape& other, const Selection& selection) {
#pragma HLS INLINE
  Length sides[2] = {0, 0};
  bool touching = true;
axes:
  for (int axis = 0; axis < 2; axis++) {
#pragma HLS UNROLL
    const Coordinate low = one.low[axis] > other.low[axis] ? one.low[axis] : other.low[axis];
    const Coordinate high = one.high[axis] < other.high[axis] ? one.high[axis] : other.high[axis];
    touching &= high - low >= pixel_of(axis, selection);
    sides[axis] = high - low;
  }
  const Area overlap = sides[0] * sides[1], quotas = one.quota + other.quota;
  return touching && ((one.flat && other.flat) || overlap > quotas);
}

inline Coarse coarse_of(const Shape& shape, ap_uint<12> group, Scale scale) {
#pragma HLS INLINE
  constexpr int FINE_BITS = SIDE_BITS + 1 - COARSE_BITS;  // are dropped at a scale of 0
  const auto cell = [&](Coordinate at) { return ap_int<COARSE_BITS>(at >> FINE_BITS >> scale); };
  return {{cell(shape.low[0]), cell(shape.low[1])},
          {cell(shape.high[0]), cell(shape.high[1])},
          shape.quota >> 2 * FINE_BITS >> scale >> scale,
          group};
}

// Overlaps are rounded up and quotas down, so this holds for each pair of a group that `hits`.
inline bool may_hit(const Coarse& one, const Coarse& other) {
#pragma HLS INLINE
  // The negative of the cells in common needs no carry into its sum.
  ap_int<COARSE_BITS + 1> minus_sides[2] = {0, 0};
axes:
  for (int axis = 0; axis < 2; axis++) {
#pragma HLS UNROLL
    const auto low = one.low[axis] > other.low[axis] ? one.low[axis] : other.low[axis];
    const auto high = one.high[axis] < other.high[axis] ? one.high[axis] : other.high[axis];
    minus_sides[axis] = low - high - 1;
  }
  const bool touching = one.group == other.group && minus_sides[0] < 0 && minus_sides[1] < 0;
  return touching && minus_sides[0] * minus_sides[1] > one.quota + other.quota;
}

}  // namespace yb
