// The stages of resize that bring each output pixel's source pixels together.
#pragma once

#include "resize_walk.hpp"

namespace yb {

// Names the rings that each beat of the image goes to. Even rows go to ring 0 and odd rows to
// ring 1, a beat with parts of two rows to both, and a row that no tap reads to neither.
inline void route(const Job& job, hls::stream<Rings>& out) {
  if (!job.has_pixels) return;
  const RowBytes opening = job.row_bytes - BYTES;
  RowBytes left = 0;  // bytes of the open row that are still to come
  Index next_row = 0;
  // The taps are walked beside the rows, at most one a row. In an enlargement they fall behind, and
  // rightly leave every row an upper one.
  Spot tap = first_spot(job.down);
  bool open_upper = false, open_read = false;
beats:
  for (Beats beat = 0; beat < job.beats; beat++) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=800000
    YB_TRIP();
    const bool opens = left < BYTES;
    const bool next_upper = tap.position >> WEIGHT_BITS <= next_row;
    const bool next_read = next_upper || open_upper;
    const bool for_next = job.narrow || (opens && next_read);
    const bool for_open = job.narrow || (left != 0 && open_read);
    out.write(next_row & 1 ? 2 * for_next + for_open : 2 * for_open + for_next);
    left = opens ? RowBytes(left + opening) : RowBytes(left - BYTES);
    if (opens) {
      open_upper = next_upper;
      open_read = next_read;
      if (next_upper) tap = next_spot(job.down, tap);
      next_row++;
    }
  }
}

// Names one output pixel a clock: its weights, and where its source pixels will lie in the rings.
// A ring holds the beats that `route` gives it, one after another, so a row starts in the beat
// after the last one of the row before, at the same byte as it did on the bus.
inline void plan(const Job& job, hls::stream<Step>& out) {
  Index col = 0, row = 0;
  Spot x = first_spot(job.across), y = first_spot(job.down);
  // Each ring's row is numbered among that ring's rows. No row has this number.
  Index held[2] = {MAX_SIDE - 1, MAX_SIDE - 1};
  Cursor base[2] = {0, 0}, end[2] = {0, 0};
#pragma HLS ARRAY_PARTITION variable=held complete
#pragma HLS ARRAY_PARTITION variable=base complete
#pragma HLS ARRAY_PARTITION variable=end complete
pixels:
  for (bool last = !job.has_pixels; !last;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const bool row_ends = col == job.last_col;
    last = row_ends && row == job.last_row;

    // Past an edge, both pixels of a tap are the edge's. There the right one has no weight.
    const Offset offset = pixel_at(x) * job.channels;
    const bool at_edge = x.position < 0 || offset == job.last_offset;
    const Index top = pixel_at(y);
    const bool alone = y.position < 0 || top == job.last_source_row, odd = top & 1;

    const Length upper = top * job.row_bytes, lower = upper + job.row_bytes;
    Step step;
    step.needed = alone ? lower : Length(lower + job.row_bytes);
    step.mix = {at_edge ? Weight(0) : weigh(job.across.whole, x), weigh(job.down.whole, y), odd,
                odd == alone, {row_ends, last}};
    for (int ring = 0; ring < 2; ring++) {
#pragma HLS UNROLL
      const NarrowBytes start = ring == odd ? upper : lower;
      const ap_uint<4> phase = start & (BYTES - 1);
      const Index number = (top >> 1) + (ring == 0 && odd);
      if (number != held[ring]) {
        base[ring] = end[ring];
        end[ring] += (phase + job.row_bytes + BYTES - 1) & -BYTES;
      }
      held[ring] = number;
      step.row_start[ring] = job.narrow ? Cursor(start) : Cursor(base[ring] | phase);
      step.address[ring] = step.row_start[ring] + offset;
    }
    out.write(step);

    col = row_ends ? 0 : int(col) + 1;
    x = row_ends ? first_spot(job.across) : next_spot(job.across, x);
    if (row_ends) {
      row++;
      y = next_spot(job.down, y);
    }
  }
}

}  // namespace yb
