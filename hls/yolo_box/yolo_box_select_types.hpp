// What the parts of the selection stage share. docs/selection.md explains the stage.
#pragma once

#include "yolo_box_select_interface.hpp"
#include "yolo_box_types.hpp"

namespace yb {

constexpr int INDEX_BITS = 11;
constexpr int MAGNITUDE_BITS = SIDE_BITS + REACH_BITS;  // of a coordinate
static_assert(CANDIDATES == 1 << INDEX_BITS, "an index names each candidate");

using Index = ap_uint<INDEX_BITS>;
using Count = ap_uint<INDEX_BITS + 1>;
using TableIndex = ap_uint<10>;
static_assert(TABLE_CLASSES == 1 << TableIndex::width, "a table index names each class");

// The boxes of a job lie within 2^scale times the power of two above the image's side.
using Scale = ap_uint<3>;

// A candidate as the stage stores it. A score is from 0 to 1, so its two top bits are 0.
struct Entry {
  ap_uint<4> head;
  ap_uint<6> anchor;
  ap_uint<16> cell_id;
  ap_uint<12> class_id;
  ap_uint<30> score;
  Word box[4];
};

// The list of indices has two banks. The sort reads one and writes the other.
inline ap_uint<INDEX_BITS + 1> in_bank(bool bank, Index position) {
#pragma HLS INLINE
  return ap_uint<1>(bank).concat(position);
}

// Returns how many times a corner could double and still fit. It is negative for one too large.
inline ap_int<10> headroom(Word corner, int number, const Selection& selection) {
#pragma HLS INLINE
  const ap_uint<8> of_side = number < 2 ? selection.exponent_x : selection.exponent_y;
  return of_side + (REACH_BITS - 1) - ap_uint<8>(corner >> 23);
}

}  // namespace yb
