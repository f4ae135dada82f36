// The anchor-free front end: from the beats of one int8 or uint8 NHWC tensor to candidates.
// driver/yolobox/golden/free.py is its model, and docs/anchor-free-kernel.md describes it.
#pragma once

#include "yolo_box_free_boxes.hpp"
#include "yolo_box_free_classes.hpp"

namespace yb {
namespace anchor_free {

// It reads nothing for a head with anchors, and ends every call with one end marker.
static void decode_free(const Head& head, const FreeSlot& slot, hls::stream<Beat>& in,
                        hls::stream<Beat>& cutoffs, hls::stream<Candidate>& out) {
#pragma HLS DATAFLOW
  using Peaks = ap_uint<8 * SIDES>;
  YB_FIFO(Beat, kept, 32);  // It covers the way of a beat's order through four stages.
  YB_FIFO(Walked, walked, 2);
  YB_FIFO(Turn, turns, 2);
  YB_FIFO(Ranked, ranked, 2);
  YB_FIFO(Order, orders, 2);
  YB_FIFO(Hit, hits, 32);    // Each hit moves free_fetch on, so this must exceed a box's bins.
  YB_FIFO(Bins, bins, 32);   // A box's bins wait here for their peaks.
  YB_FIFO(Peaks, peaks, 2);
  YB_FIFO(Sums, sums, 2);
  YB_FIFO(Distance, distances, 2);

  YB_STAGE(free_walk, head, slot, in, cutoffs, kept, walked);
  YB_STAGE(free_sift, head, slot, walked, turns);
  YB_STAGE(free_rank, head, slot, turns, ranked);
  YB_STAGE(free_hold, head, slot, ranked, orders, hits);
  YB_STAGE(free_fetch, head, slot, orders, kept, bins, peaks);
  YB_STAGE(free_weigh, head, slot, bins, peaks, sums);
  YB_STAGE(free_divide, head, sums, distances);
  YB_STAGE(free_corner, head, slot, hits, distances, out);
}

}  // namespace anchor_free

using anchor_free::decode_free;

}  // namespace yb
