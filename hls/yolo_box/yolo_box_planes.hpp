// The stages of yolo_box that turn a beat of an NCHW plane into steps of one cell.
#pragma once

#include "yolo_box_marks.hpp"
#include "yolo_box_math.hpp"

// A word of a plane is read again no sooner than this many trips after it was written. This is a
// macro, since pragmas name it.
#define YB_RETAIN_TRIPS 4

namespace yb {

// The best class of a cell so far.
struct Leader {
  bool live, allowed;
  ap_uint<12> class_id;
};

// Returns the cells of a step that each need a step of their own.
inline Keep marks_of(const Retained& now) {
#pragma HLS INLINE
  return now.splits ? now.filtered.present : Keep(0);
}

// Keeps the NCHW planes that the front half needs again. The IoU planes wait here, and each beat of
// objectness leaves with its IoU logits.
//
// With `slot.best_class`, an anchor's greatest class logits so far then take the place of its IoU
// logits. Only its last class plane goes on, with those logits and their classes. The cells that
// are present in it are the live ones whose best class is allowed.
inline void retain(const Head& head, hls::stream<Filtered>& in, hls::stream<Retained>& out) {
  const Slot& slot = head.slot;
  constexpr int INDEX_BITS = BUS_BITS == 64 ? 12 : 11;  // the indices wrap at the buffer's end
  static_assert(1 << INDEX_BITS == PLANE_CELLS / LANES, "a logit would be lost");
  static Beat planes[1 << INDEX_BITS];
  static Leader leaders[PLANE_CELLS / BYTES][BYTES];
#pragma HLS BIND_STORAGE variable=planes type=ram_s2p
#pragma HLS ARRAY_PARTITION variable=leaders type=complete dim=2
#pragma HLS AGGREGATE variable=leaders compact=bit

  // A short plane would read its words too soon, so idle trips follow its first beat.
  const int lacking = YB_RETAIN_TRIPS - 1 - int(slot.last_cell) / beat_elements(slot);
  const ap_uint<2> pause = in_planes(slot) && slot.best_class && lacking > 0 ? lacking : 0;
  ap_uint<2> idle = 0;
  // Each plane of an anchor begins at `base`, where that anchor's IoU plane lies.
  ap_uint<INDEX_BITS> write = 0, read = 0, base = 0;
  Ahead<Filtered> filtered(in);
steps:
  while (!filtered.item().last) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_PRAGMA(HLS DEPENDENCE variable=planes type=inter true distance=YB_RETAIN_TRIPS)
    YB_PRAGMA(HLS DEPENDENCE variable=leaders type=inter true distance=YB_RETAIN_TRIPS)
    YB_TRIP();
    if (idle != 0) {
      idle--;
      continue;
    }
    const Filtered now = filtered.item();
    filtered.next(in);
    if (now.begins_plane) idle = pause;

    const bool is_iou = in_planes(slot) && now.step.kind == IOU;
    const bool opens = in_planes(slot) && now.step.kind == OBJECTNESS;
    const bool competes = in_planes(slot) && now.step.kind == CLASSES && slot.best_class;
    const ap_uint<INDEX_BITS> index = competes && now.begins_plane ? base : read;
    if (opens && now.begins_plane) base = read;
    if (opens || competes) read = index + 1;

    Retained next = {now, opens || competes, 1, opens || competes ? planes[index] : Beat(0), 0};
    const ap_uint<13> cell_id = now.step.at.cell_id;
    Leader found[BYTES];
#pragma HLS ARRAY_PARTITION variable=found type=complete
    Keep improves = 0;
  elements:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      const auto rank = [&](Beat data) { return rank_of(element_of(data, i, slot), slot); };
      improves[i] = !competes || now.step.at.class_id == 0 || rank(now.data) > rank(next.ious);
    }
  banks:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      // A beat of float32 covers a quarter of the banks.
      const int own = slot.int8 ? i : i % LANES;
      const bool covered = slot.int8 || cell_id % BYTES / LANES == i / LANES;
      const Leader ours = {now.present[own], now.allowed[own], now.step.at.class_id};
      found[i] = competes && covered ? leaders[cell_id / BYTES][i] : ours;
      if (next.splits && covered && (opens || (improves[own] && found[i].live)))
        leaders[cell_id / BYTES][i] = found[i] = ours;
      if (!improves[slot.int8 ? i : i / 4])
        next.filtered.data.range(8 * i + 7, 8 * i) = byte_of(next.ious, i);
    }
  cells:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      const Leader leader = found[i < LANES ? int(cell_id % BYTES) / LANES * LANES + i : i];
      next.class_ids.range(12 * i + 11, 12 * i) = leader.class_id;
      if (competes && !(leader.live && leader.allowed)) next.filtered.present[i] = false;
    }
    if (is_iou || competes) planes[is_iou ? write++ : index] = next.filtered.data;

    const Keep marks = marks_of(next);
    const bool has_ious = opens && slot.iou_aware;
    next.steps = count_marks(marks >> 1) * (1 + has_ious) + (has_ious && marks[0]) + 1;
    if (!is_iou && (!competes || now.closes)) out.write(next);
  }
  out.write({filtered.item(), false, 1, 0, 0});
}

// Gives each present cell of an objectness plane a step, after one for its IoU logit. The first
// cell of a beat always has a step, so that `sift` closes the cells after it. A beat of best
// classes is split in the same way, and every other step passes unchanged.
inline void thin(const Head& head, hls::stream<Retained>& in, hls::stream<Filtered>& out) {
  const Slot& slot = head.slot;
  Ahead<Retained> retained(in);
  Retained now = retained.item();
  Keep marks = 0;
  bool held = false, beat_ends = true, has_ious = false, iou_due = false, ended = false;
steps:
  while (!ended) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    Filtered next = now.filtered;
    if (now.splits) {
      const ap_uint<4> index = first_mark(marks);
      const Word logit = element_of(iou_due ? now.ious : next.data, index, slot);
      next.lead = ap_uint<8 * LEAD_BYTES>(logit) << (slot.int8 ? 32 : 8);
      next.present &= Keep(next.step.kind == CLASSES) << index;
      next.step.at.cell_id |= ap_uint<16>(index);
      next.step.at.class_id = now.class_ids >> 12 * index;
      if (iou_due) next.step.kind = IOU;
    }
    if (held) out.write(next);

    if (beat_ends) {
      now = retained.item();
      ended = now.filtered.last;
      if (!ended) retained.next(in);
      marks = marks_of(now);
      has_ious = slot.iou_aware && now.filtered.step.kind == OBJECTNESS;
      iou_due = has_ious && marks[0];
      marks[0] = true;
      beat_ends = now.steps == 1;
      held = true;
    } else {
      if (!iou_due) marks &= Keep(marks - 1);
      iou_due = has_ious && !iou_due;
      beat_ends = now.steps-- == 2;
    }
  }
  out.write(now.filtered);
}

}  // namespace yb
