// The anchor-free stages that work out a box, and only for a cell that has a candidate.
#pragma once

#include "yolo_box_free_types.hpp"
#include "yolo_box_math.hpp"

namespace yb {
namespace anchor_free {

// Keeps the latest beats with box bytes in a ring, and reads a box out of it, a bin of each side
// in a clock, while more beats come in. Each side's greatest key follows in `peaks`.
static void free_fetch(const Head& head, const FreeSlot& slot, hls::stream<Order>& in,
                       hls::stream<Beat>& kept, hls::stream<Bins>& out,
                       hls::stream<ap_uint<8 * SIDES>>& peaks) {
  if (!head.anchor_free) return;
  Beat ring[SIDES][RING_BEATS];
#pragma HLS ARRAY_PARTITION variable=ring complete dim=1
#pragma HLS BIND_STORAGE variable=ring type=ram_s2p impl=lutram
  Ahead<Order> ahead(in);
  ap_uint<8 * SIDES> peak = 0;
  ap_uint<RING_BITS> index = 0;
  ap_uint<5> bins_left = 0;
  RingByte box = 0;
  bool is_free = true, last = false;  // It is free when at most one bin is left.
fetch:
  while (!last) {
#pragma HLS PIPELINE II=1 style=flp
    // A beat's order comes before the one that starts its box, and that before the first read.
#pragma HLS DEPENDENCE variable=ring type=inter true distance=2
    YB_TRIP();
    const Order order = ahead.item();
    const bool takes = is_free || !(order.start || order.last);
    if (bins_left != 0) {
      Bins bins = {0, bins_left == slot.bins_per_side, bins_left == 1, false};
      for (int side = 0; side < SIDES; side++) {
#pragma HLS UNROLL
        const RingByte at = box + side * slot.bins_per_side + bins_left - 1;
        const Key key = key_at(ring[side][at >> LANE_BITS], ap_uint<LANE_BITS>(at));
        bins.keys.range(8 * side + 7, 8 * side) = key;
        if (bins.highest || key > key_at(peak, side)) peak.range(8 * side + 7, 8 * side) = key;
      }
      out.write(bins);
      if (bins.lowest) peaks.write(peak);
    }
    if (takes && order.start) {
      box = order.box;
      is_free = slot.bins_per_side == 1;
      bins_left = slot.bins_per_side;
    } else if (bins_left != 0) {
      is_free = bins_left <= 2;
      bins_left--;
    }
    if (order.kept) {
      const Beat beat = kept.read();
      for (int side = 0; side < SIDES; side++) {
#pragma HLS UNROLL
        ring[side][index] = beat;
      }
      index++;
    }
    last = takes && order.last;
    if (takes && !last) ahead.next(in);
  }
  out.write({0, false, false, true});
}

// Sums each side's softmax weights, and their moment. A weight is ratio^(peak - key), which is the
// product of an entry of two small tables.
static void free_weigh(const Head& head, const FreeSlot& slot, hls::stream<Bins>& in,
                       hls::stream<ap_uint<8 * SIDES>>& peaks, hls::stream<Sums>& out) {
  if (!head.anchor_free) return;
  BinWeight coarse[SIDES][16], fine[SIDES][16];
#pragma HLS ARRAY_PARTITION variable=coarse complete dim=1
#pragma HLS ARRAY_PARTITION variable=fine complete dim=1
  ap_uint<RATIO_FRACTION + 1> coarse_power = 1 << RATIO_FRACTION, fine_power = coarse_power;
powers:
  for (int entry = 0; entry < 16; entry++) {
#pragma HLS PIPELINE off
    for (int side = 0; side < SIDES; side++) {
#pragma HLS UNROLL
      coarse[side][entry] = coarse_power >> (RATIO_FRACTION - BIN_FRACTION);
      fine[side][entry] = fine_power >> (RATIO_FRACTION - BIN_FRACTION);
    }
    coarse_power = coarse_power * slot.coarse_ratio >> RATIO_FRACTION;
    fine_power = fine_power * slot.fine_ratio >> RATIO_FRACTION;
  }

  Sums sums = {{0, 0, 0, 0}, {0, 0, 0, 0}, false};
  ap_uint<8 * SIDES> peak = 0;
weigh:
  while (!sums.last) {
#pragma HLS PIPELINE II=1 style=flp
    YB_TRIP();
    const Bins bins = in.read();
    if (bins.highest) peak = peaks.read();
    for (int side = 0; side < SIDES; side++) {
#pragma HLS UNROLL
      const Key key = key_at(bins.keys, side), below = key_at(peak, side) - key;
      const BinWeight weight = coarse[side][below >> 4] * fine[side][below & 15] >> BIN_FRACTION;
      // A lone bin has the weight 1, so this moment makes its quotient the byte itself.
      const int lone = int(key) << (BYTE_SHIFT + BIN_FRACTION - DISTANCE_FRACTION);
      // Each bin adds the weights of all the higher ones once more.
      if (bins.highest) sums.moment[side] = bins.lowest ? lone : 0;
      else sums.moment[side] += sums.total[side];
      sums.total[side] = (bins.highest ? 0 : int(sums.total[side])) + weight;
    }
    sums.last = bins.last;
    if (bins.lowest || bins.last) out.write(sums);
  }
}

// Divides moment by total, a side a clock and a quotient bit in each step of the pipeline.
static void free_divide(const Head& head, hls::stream<Sums>& in, hls::stream<Distance>& out) {
  if (!head.anchor_free) return;
  Sums sums = {{0, 0, 0, 0}, {0, 0, 0, 0}, false};
  ap_uint<2> side = 0;
divide:
  while (!sums.last) {
#pragma HLS PIPELINE II=1 style=flp
    YB_TRIP();
    if (side == 0) sums = in.read();
    ap_uint<BIN_FRACTION + 6> remainder = sums.moment[side] >> 5;
    Distance bits = Distance(sums.moment[side]) << DISTANCE_FRACTION;
    for (int step = 0; step < QUOTIENT_BITS; step++) {
#pragma HLS UNROLL
      remainder = remainder * 2 + bool(bits[QUOTIENT_BITS - 1]);
      const bool fits = remainder >= sums.total[side];
      if (fits) remainder -= sums.total[side];
      bits = bits * 2 + fits;
    }
    if (!sums.last) out.write(bits);
    side++;
  }
}

inline Word free_score(Key key, const FreeSlot& slot) {
#pragma HLS INLINE
  const bool negative = key < slot.score_zero;
  const Key size = negative ? Key(slot.score_zero - key) : Key(key - slot.score_zero);
  const ap_uint<29> z = size * slot.score_gain >> (SCORE_GAIN_FRACTION - LOG_FRACTION);
  const Cost cost = sigmoid_cost({negative, false, z >> LOG_BITS != 0 ? Cost(-1) : Cost(z)});
  return score(exp2(-Log(cost), false));
}

inline Word free_edge(ap_uint<2> side, Distance distance, const Hit& hit, const FreeSlot& slot) {
#pragma HLS INLINE
  const ap_int<QUOTIENT_BITS + 1> signed_distance = distance - (int(slot.box_zero) << BYTE_SHIFT);
  const ap_int<31> reach = signed_distance * slot.reach_gain >> DISTANCE_FRACTION;
  const ap_int<31> point = (int(side[0] ? hit.y : hit.x) << PIXEL_FRACTION) + slot.point;
  const ap_int<31> edge = side[1] ? ap_int<31>(point + reach) : ap_int<31>(point - reach);
  const int limit = int(side[0] ? slot.height : slot.width) << PIXEL_FRACTION;
  return to_float(slot.clip ? clamp(edge, 0, limit) : int(edge), -PIXEL_FRACTION);
}

// Turns a hit into a candidate, an edge a clock. A cell's further hits share the box of its first.
static void free_corner(const Head& head, const FreeSlot& slot, hls::stream<Hit>& hits,
                        hls::stream<Distance>& distances, hls::stream<Candidate>& out) {
  Hit hit = {!head.anchor_free, false, false, 0, 0, 0, 0, 0};
  Word edges[SIDES] = {0, 0, 0, 0};
#pragma HLS ARRAY_PARTITION variable=edges complete
  ap_uint<2> side = 0;
corner:
  while (!hit.last) {
#pragma HLS PIPELINE II=1 style=flp
    YB_TRIP();
    if (side == 0) hit = hits.read();
    if (hit.fresh) edges[side] = free_edge(side, distances.read(), hit, slot);
    if (side == SIDES - 1) {
      out.write({false, head.number - (slot.classes == 0), 0, 0, hit.cell_id, hit.class_id,
                 free_score(hit.key, slot), {edges[0], edges[2], edges[1], edges[3]}});
    }
    side++;
  }
  out.write(end_marker(hit.overflow ? STATUS_LOST : 0));
}

}  // namespace anchor_free
}  // namespace yb
