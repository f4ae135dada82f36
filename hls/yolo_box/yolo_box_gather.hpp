// The stages of yolo_box that turn steps into ops, and gather each op's operands.
#pragma once

#include "yolo_box_marks.hpp"

namespace yb {

// Issues a step's ops, one a clock. A dense job has a box at each cell's objectness, and a lane of
// scores at a time. A sparse job has a score and then the box for each marked class.
inline void issue(const Head& head, hls::stream<Sifted>& in, hls::stream<Issued>& out) {
  const Slot& slot = head.slot;
  Ahead<Sifted> sifted(in);
  Sifted now = sifted.item();
  Keep marks = 0;
  bool held = false, step_ends = true, box_due = false, part = false, ended = false;
ops:
  while (!ended) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const StepKind kind = now.step.kind;
    const ap_uint<4> first = first_mark(marks);
    Op op = {box_due ? BOX : SCORES, part, 0, first % LANES, now.step.at};
    op.at.class_id |= ap_uint<12>(slot.interleaved ? int(first) : 0);
    op.at.cell_id |= ap_uint<16>(slot.interleaved ? 0 : int(first));
    if (held) {
      out.write({op, now.ops != 0, kind == FIELDS, kind == OBJECTNESS, now.step.field,
                 first / LANES, now.mask, now.fields, now.data, now.confidence});
    }

    if (step_ends) {
      now = sifted.item();
      ended = now.last;
      if (!ended) sifted.next(in);
      marks = leading_marks(now.mask, slot);
      box_due = now.step.kind == OBJECTNESS && !slot.sparse;
      step_ends = now.ops <= 1;
      part = false;
      held = true;
    } else {
      // Dense scores are one beat, and every other op is 16 bytes.
      const bool op_ends = BOX_BEATS == 1 || part || (!box_due && !slot.sparse);
      if (op_ends && box_due == bool(slot.sparse)) marks &= Keep(marks - 1);
      if (op_ends) box_due = slot.sparse && !box_due;
      part = !op_ends;
      step_ends = now.ops-- == 2;
    }
  }
  const Op last = {LAST_OP, false, 0, 0, now.step.at};
  out.write({last, true, false, false, 0, 0, 0, 0, 0, now.confidence});
}

// Keeps each cell's box fields and confidence until its classes come, and gives them to each op.
inline void recall(const Head& head, hls::stream<Issued>& in, hls::stream<Recalled>& out) {
  const Slot& slot = head.slot;
  static Beat field_planes[4][PLANE_CELLS / LANES];
  static Confidence confidence_planes[LANES][PLANE_CELLS / LANES];
  Word cell[4] = {0, 0, 0, 0};  // an interleaved cell needs no plane buffer
#pragma HLS ARRAY_PARTITION variable=field_planes type=complete dim=1
#pragma HLS ARRAY_PARTITION variable=confidence_planes type=complete dim=1
#pragma HLS AGGREGATE variable=confidence_planes compact=bit
#pragma HLS ARRAY_PARTITION variable=cell type=complete
  Recalled next;
ops:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Issued now = in.read();
    next.op = now.op;

    // Each buffer is either written or read in a trip.
    const ap_uint<13> cell_id = now.op.at.cell_id;
    const int word = slot.int8 ? cell_id / BYTES : cell_id / LANES;
  fields:
    for (int i = 0; i < 4; i++) {
#pragma HLS UNROLL
      if (now.stores_fields && now.field == i - i % LANES) cell[i] = word_of(now.data, i);
      if (now.stores_confidence && slot.int8) cell[i] = byte_of(now.fields, i);
      next.box[i] = cell[i];
      if (!in_planes(slot)) continue;
      if (!now.stores_fields) {
        next.box[i] = element_of(field_planes[i][word], cell_id, slot);
      } else if (now.field == i) {
        field_planes[i][word] = now.data;
      }
    }
  lanes:
    for (int i = 0; i < LANES; i++) {
#pragma HLS UNROLL
      next.classes[i] = element_of(now.data, now.quarter * LANES + i, slot);
      next.op.live[i] = now.mask[now.quarter * LANES + i];
      next.confidences[i] = now.confidence;
      if (!in_planes(slot)) continue;
      if (!now.stores_confidence) {
        next.confidences[i] = confidence_planes[i][cell_id / LANES];
      } else if (cell_id % LANES == i) {
        confidence_planes[i][cell_id / LANES] = now.confidence;
      }
    }
    if (now.has_op) out.write(next);
  } while (next.op.kind != LAST_OP);
}

// Fills each lane with an element, and the logarithm that `activate` adds to it.
inline void fill(const Head& head, const Word anchors_x[SLOTS * SLOT_ANCHORS],
                 const Word anchors_y[SLOTS * SLOT_ANCHORS], hls::stream<Recalled>& in,
                 hls::stream<Filled>& out) {
  const Slot& slot = head.slot;
  Filled next;
  next.nan = 0;
ops:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Recalled now = in.read();
    const Op& op = now.op;
    next.op = op;
    const int anchor = head.index * SLOT_ANCHORS + op.at.anchor;
    const Log anchor_x = anchors_x[anchor], anchor_y = anchors_y[anchor];
  lanes:
    for (int i = 0; i < LANES; i++) {
#pragma HLS UNROLL
      // A box takes the lanes in the order tx, tw, ty, th.
      const bool is_y = BOX_BEATS == 2 ? op.part : i >= 2;
      const bool is_size = i % 2 == 1;
      const Log reach = is_y ? slot.reach_y : slot.reach_x;
      if (op.kind == BOX) {
        next.raw[i] = now.box[2 * is_size + is_y];
        next.addend[i] = !is_size ? reach : is_y ? anchor_y : anchor_x;
        next.op.live[i] = now.confidences[op.at.cell_id % LANES].live;
      } else {
        next.raw[i] = now.classes[i];
        next.addend[i] = -now.confidences[i].cost;
        next.op.live[i] = op.live[i] && now.confidences[i].live;
      }
      next.nan[i] = op.kind != BOX && now.confidences[i].nan;
    }
    out.write(next);
  } while (next.op.kind != LAST_OP);
}

}  // namespace yb
