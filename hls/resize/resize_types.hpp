// The types that pass between the stages of resize.
#pragma once

#include "resize_interface.hpp"
#include "../common/yb_dataflow.hpp"

namespace yb {

constexpr int RING_BITS = 15;
constexpr int LEVELS = 256;
static_assert(RING_BYTES == 1 << RING_BITS, "an address wraps with its ring");

using Index = ap_uint<12>;                // of a row or a column
using Length = ap_uint<27>;               // or a position in the source, up to 64 MiB
using Weight = ap_uint<WEIGHT_BITS + 1>;  // 0 to 1
using Byte = ap_uint<8>;
using Rings = ap_uint<2>;    // a bit for each
using Verdict = ap_uint<2>;  // STATUS_SHORT and STATUS_LONG

// A place on one axis of the source, in 2048ths of a pixel, and what its division left. It can lie
// half a pixel before the first one, and a step past the last.
using Position = ap_int<Index::width + WEIGHT_BITS + 2>;
using Rest = ap_uint<Index::width + 1>;

// Counts the bytes that a ring has been given. It wraps, but late enough that the difference of a
// writer and a reader keeps its sign.
using Cursor = ap_uint<RING_BITS + 3>;

// How the output's positions on one axis follow from one another.
struct Walk {
  Position start, step;
  Rests rests;
  Rest room;  // the greatest rest to which the step's adds no carry
  Whole whole;
};

// The registers, held while a job runs.
struct Job {
  bool loads;
  ap_uint<24> beats;   // of the input packet
  ap_uint<4> padding;  // bytes that its last beat lacks
  ap_uint<15> row_bytes;
  bool narrow;  // rows are shorter than a beat, so both rings take every beat
  ap_uint<14> last_offset;  // of a row's last pixel
  Index last_source_row, last_col, last_row;
  bool has_pixels;
  ap_uint<3> channels;
  bool swap, map;
  Walk across, down;
};

// How the four source pixels of an output pixel are blended.
struct Mix {
  Weight right, lower;
  bool upper_ring, lower_ring;
  bool last;  // of the job
};

// One output pixel, and where its source pixels lie in the rings.
struct Step {
  Length needed;                  // source bytes up to the end of its lower row
  Cursor row_start[2];            // what lies before this is free
  ap_uint<RING_BITS> address[2];  // of its left pixel
  Mix mix;
};

struct Fetched {
  ap_uint<64> windows[2];  // by ring: the left pixel, then the right one
  Mix mix;
};

struct Pixel {
  Word bytes;
  bool last;
};

template <int WIDTH>
Byte byte_of(ap_uint<WIDTH> bits, int index) {
#pragma HLS INLINE
  return bits >> 8 * index;
}

}  // namespace yb
