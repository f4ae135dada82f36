// The stages of yolo_box that turn a beat of an NCHW objectness plane into steps of one cell.
#pragma once

#include "yolo_box_marks.hpp"
#include "yolo_box_math.hpp"

namespace yb {

// Marks the cells that must be weighed: the live ones if `slot.sift`, and else all. The IoU planes
// wait here, and each beat of objectness leaves with its IoU logits.
inline void mark(const Head& head, hls::stream<Aligned>& in, hls::stream<Marked>& out) {
  const Slot& slot = head.slot;
  constexpr int INDEX_BITS = BUS_BITS == 64 ? 12 : 11;  // the indices wrap at the buffer's end
  static_assert(1 << INDEX_BITS == PLANE_CELLS / LANES, "an IoU logit would be lost");
  static Beat planes[1 << INDEX_BITS];
#pragma HLS BIND_STORAGE variable=planes type=ram_s2p
  ap_uint<INDEX_BITS> write = 0, read = 0;
  Aligned now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const StepKind kind = now.step.kind;
    if (in_planes(slot) && kind == IOU) {
      planes[write++] = now.data;
    } else {
      const bool is_objectness = in_planes(slot) && kind == OBJECTNESS;
      const Keep wanted = slot.sift ? live_elements(now.data, slot) : Keep(-1);
      const Keep marks = is_objectness ? Keep(wanted & ~(Keep(-1) << now.count)) : Keep(0);
      const Beat ious = is_objectness && slot.iou_aware ? planes[read++] : Beat(0);
      const bool opens_with_iou = slot.iou_aware && marks[0];
      const ap_uint<6> steps = count_marks(marks >> 1) * (1 + slot.iou_aware) + opens_with_iou + 1;
      out.write({now, kind == LAST_STEP, marks, steps, ious});
    }
  } while (now.step.kind != LAST_STEP);
}

// Gives each marked cell a step, after one for its IoU logit. The first cell of a beat has a step
// even with no mark, so that `sift` closes the cells after it. Every other step passes unchanged.
inline void thin(const Head& head, hls::stream<Marked>& in, hls::stream<Aligned>& out) {
  const Slot& slot = head.slot;
  Ahead<Marked> marked(in);
  Marked now = marked.item();
  bool held = false, beat_ends = true, iou_due = false, ended = false;
steps:
  while (!ended) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    Aligned next = now.aligned;
    if (in_planes(slot) && next.step.kind == OBJECTNESS) {
      const ap_uint<4> index = first_mark(now.marks);
      const Word logit = element_of(iou_due ? now.ious : next.data, index, slot);
      next.lead = ap_uint<8 * LEAD_BYTES>(logit) << (slot.int8 ? 32 : 8);
      next.count = 0;
      next.step.at.cell_id |= ap_uint<16>(index);
      if (iou_due) next.step.kind = IOU;
    }
    if (held) out.write(next);

    if (beat_ends) {
      now = marked.item();
      ended = now.last;
      if (!ended) marked.next(in);
      iou_due = slot.iou_aware && now.marks[0];
      now.marks[0] = true;
      beat_ends = now.steps == 1;
      held = true;
    } else {
      if (!iou_due) now.marks &= Keep(now.marks - 1);
      iou_due = slot.iou_aware && !iou_due;
      beat_ends = now.steps-- == 2;
    }
  }
  out.write(now.aligned);
}

}  // namespace yb
