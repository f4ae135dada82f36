// The stages of resize that bring each output pixel's source pixels together.
#pragma once

#include "resize_walk.hpp"

namespace yb {

// Names the rings that each beat of the image goes to. Even rows go to ring 0 and odd rows to
// ring 1, a beat with parts of two rows to both, and a row that no tap reads to neither.
inline void route(const Job& job, hls::stream<Rings>& out) {
  if (!job.has_pixels) return;
  ap_uint<15> left = 0;  // bytes of the open row that are still to come
  Index next_row = 0;
  // The taps are walked beside the rows, at most one a row. In an enlargement they fall behind, and
  // rightly leave every row an upper one.
  Place tap = first_place(job.down);
  bool open_upper = false, open_read = false;
beats:
  for (ap_uint<24> beat = 0; beat < job.beats; beat++) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=800000
    YB_TRIP();
    const bool opens = left < BYTES;
    const bool next_upper = tap.position >> WEIGHT_BITS <= next_row;
    const bool next_read = next_upper || open_upper;
    const bool for_next = job.narrow || (opens && next_read);
    const bool for_open = job.narrow || (left != 0 && open_read);
    out.write(next_row & 1 ? 2 * for_next + for_open : 2 * for_open + for_next);
    left += (opens ? int(job.row_bytes) : 0) - BYTES;
    if (opens) {
      open_upper = next_upper;
      open_read = next_read;
      if (next_upper) tap = next_place(job.down, tap);
      next_row++;
    }
  }
}

// Names one output pixel a clock: its weights, and where its source pixels will lie in the rings.
// A ring holds the beats that `route` gives it, one after another, so a row starts in the beat
// after the last one of the row before, at the same byte as it did on the bus.
inline void plan(const Job& job, hls::stream<Step>& out) {
  Index col = 0, row = 0;
  Place x = first_place(job.across), y = first_place(job.down);
  Index held[2] = {MAX_SIDE - 1, MAX_SIDE - 1};  // the number of a ring's row among its rows: none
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
    const ap_uint<14> offset = pixel_at(x) * job.channels;
    const bool at_edge = x.position < 0 || offset == job.last_offset;
    const Index top = pixel_at(y);
    const bool alone = y.position < 0 || top == job.last_source_row, odd = top & 1;

    const Length upper = top * job.row_bytes, lower = upper + job.row_bytes;
    Step step;
    step.needed = alone ? lower : Length(lower + job.row_bytes);
    step.mix = {at_edge ? Weight(0) : weigh(job.across.whole, x), weigh(job.down.whole, y), odd,
                odd == alone, last};
    for (int ring = 0; ring < 2; ring++) {
#pragma HLS UNROLL
      const ap_uint<16> start = ring == odd ? upper : lower;  // a narrow image is below 64 KiB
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
    x = row_ends ? first_place(job.across) : next_place(job.across, x);
    if (row_ends) {
      row++;
      y = next_place(job.down, y);
    }
  }
}

// Where the two sides meet. Each trip stores a beat if both rings have room, and fetches the source
// pixels of a step if their rows have arrived. It is one loop, since stages cannot share a RAM.
inline void buffer(const Job& job, Axis& src, hls::stream<Rings>& routed, hls::stream<Step>& in,
                   hls::stream<Fetched>& out, hls::stream<Verdict>& verdict) {
  if (!job.has_pixels) return;
  // The trips between a write and a read of the same word, in either order. More than the depth of
  // the pipeline between the two, which is why the RAM carries no dependence.
  constexpr int LAG = 4;
  constexpr int LINES = RING_BYTES / 16;
  using Line = ap_uint<RING_BITS - 4>;

  // Each ring is two banks of alternate 8-byte words, so that any window is one read of each.
  static ap_uint<64> lines[2][2][LINES];
#pragma HLS ARRAY_PARTITION variable=lines complete dim=1
#pragma HLS ARRAY_PARTITION variable=lines complete dim=2
#pragma HLS BIND_STORAGE variable=lines type=ram_s2p impl=bram
  Cursor written[2] = {0, 0};
#pragma HLS ARRAY_PARTITION variable=written complete

  PacketReader packet;
  if (job.beats != 0) packet.open(src);
  ap_uint<24> left = job.beats;
  ap_uint<LAG> settling = 0;  // which of the last trips stored a beat
  Length arrived = 0;
  Step step;
  bool held = false, drained = false;
trips:
  while (left != 0 || !drained) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=800000
#pragma HLS DEPENDENCE variable=lines type=inter false
#pragma HLS DEPENDENCE variable=lines type=intra false
    YB_TRIP();
    if (!held && !drained) {
      step = in.read();
      held = true;
    }
    if (held && (step.needed <= arrived || (left == 0 && settling == 0))) {
      Fetched fetched;
      fetched.mix = step.mix;
      for (int ring = 0; ring < 2; ring++) {
#pragma HLS UNROLL
        const ap_uint<RING_BITS> address = step.address[ring];
        const ap_uint<64> even = lines[ring][0][Line((address + 8) >> 4)];
        const ap_uint<64> odd = lines[ring][1][Line(address >> 4)];
        const ap_uint<128> words = address & 8 ? (even, odd) : (odd, even);
        fetched.windows[ring] = words >> 8 * int(address & 7);
      }
      out.write(fetched);
      held = false;
      drained = step.mix.last;
    }

    bool room = true;
    for (int ring = 0; ring < 2; ring++) {
#pragma HLS UNROLL
      // The reader of a narrow image may be ahead of the writer.
      const ap_int<RING_BITS + 3> used = written[ring] - step.row_start[ring];
      room &= used < RING_BYTES - LAG * BYTES;
    }
    const bool stores = left != 0 && (room || drained);
    if (stores) {
      const Beat beat = packet.read(src);
      const Rings rings = routed.read();
      for (int ring = 0; ring < 2; ring++) {
#pragma HLS UNROLL
        if (!(rings >> ring & 1)) continue;
        const Line line = written[ring] >> 4;
        const bool second_word = written[ring] & 8;
        if (!second_word) lines[ring][0][line] = beat;
        if (second_word || BYTES == 16) lines[ring][1][line] = beat >> (BUS_BITS - 64);
        written[ring] += BYTES;
      }
      left--;
    }
    if (settling >> (LAG - 1)) arrived += BYTES;
    settling = settling << 1 | stores;
  }
  verdict.write(job.beats == 0 ? Verdict(0) : packet.close(src, job.padding));
}

}  // namespace yb
