// The stages of yolo_box that make the output beats.
#pragma once

#include "yolo_box_math.hpp"

namespace yb {

// The index of the lowest set bit; 0 if there is none.
inline ap_uint<4> first_mark(Keep mask) {
#pragma HLS INLINE
  ap_uint<4> first = 0;
marks:
  for (int i = BYTES - 1; i >= 0; i--) {
#pragma HLS UNROLL
    if (mask[i]) first = i;
  }
  return first;
}

// The marks that are left once the op of the first one is done. Dense marks have no gaps, and
// leave a lane at a time.
inline Keep later_marks(Keep mask, const Slot& slot) {
#pragma HLS INLINE
  return mask & (slot.sparse ? Keep(mask - 1) : Keep(mask << LANES));
}

// Turns steps into ops, one an output beat. Dense: a box at a cell's objectness, and a lane of
// scores at a time. Sparse: for each marked class a score and then the box.
inline void gather(const Head& head, const Word anchors_x[SLOTS * SLOT_ANCHORS],
                   const Word anchors_y[SLOTS * SLOT_ANCHORS], hls::stream<Sifted>& in,
                   hls::stream<Gathered>& out) {
  const Slot& slot = head.slot;
  static Beat field_planes[4][PLANE_CELLS / LANES];
  static Confidence confidence_planes[LANES][PLANE_CELLS / LANES];
  Word cell[4] = {0, 0, 0, 0};  // an interleaved cell needs no plane buffer
#pragma HLS ARRAY_PARTITION variable=field_planes type=complete dim=1
#pragma HLS ARRAY_PARTITION variable=confidence_planes type=complete dim=1
#pragma HLS AGGREGATE variable=confidence_planes compact=bit
#pragma HLS ARRAY_PARTITION variable=cell type=complete

  Sifted now{};
  bool box_due = false, part = false;
ops:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    if (!box_due && now.mask == 0) {
      now = in.read();
      box_due = now.step.kind == OBJECTNESS && !slot.sparse;
    }
    const bool has_op = box_due || now.mask != 0;
    const ap_uint<4> first = first_mark(now.mask);
    const ap_uint<4> group = first & ~(LANES - 1);

    Gathered next;
    Op& op = next.op;
    op.kind = now.step.kind == LAST_STEP ? LAST_OP : box_due ? BOX : SCORES;
    op.part = part;
    op.lane = first % LANES;
    op.at = now.step.at;
    op.at.class_id |= ap_uint<12>(slot.interleaved ? int(first) : 0);
    op.at.cell_id |= ap_uint<16>(slot.interleaved ? 0 : int(first));

    // Each buffer is written or read, once a trip.
    const StepKind kind = now.step.kind;
    const ap_uint<13> cell_id = op.at.cell_id;
    const int word = slot.int8 ? cell_id / BYTES : cell_id / LANES;
    Word box[4];
#pragma HLS ARRAY_PARTITION variable=box type=complete
  fields:
    for (int i = 0; i < 4; i++) {
#pragma HLS UNROLL
      if (kind == FIELDS && now.step.field == i - i % LANES) cell[i] = word_of(now.data, i);
      if (kind == OBJECTNESS && slot.int8) cell[i] = byte_of(now.fields, i);
      box[i] = cell[i];
      if (kind == FIELDS) {
        if (now.step.field == i) field_planes[i][word] = now.data;
      } else if (!slot.interleaved) {
        box[i] = element_of(field_planes[i][word], cell_id, slot);
      }
    }
    Confidence confidences[LANES];
#pragma HLS ARRAY_PARTITION variable=confidences type=complete
  banks:
    for (int i = 0; i < LANES; i++) {
#pragma HLS UNROLL
      confidences[i] = now.confidence;
      if (kind == OBJECTNESS) {
        if (cell_id % LANES == i) confidence_planes[i][cell_id / LANES] = now.confidence;
      } else if (!slot.interleaved) {
        confidences[i] = confidence_planes[i][cell_id / LANES];
      }
    }

    const int anchor = head.index * SLOT_ANCHORS + op.at.anchor;
    const Log anchor_x = anchors_x[anchor], anchor_y = anchors_y[anchor];
  lanes:
    for (int i = 0; i < LANES; i++) {
#pragma HLS UNROLL
      // A box takes the lanes in the order tx, tw, ty, th.
      const bool is_y = LANES == 2 ? part : i >= 2;
      const bool is_size = i % 2 == 1;
      const Log reach = is_y ? slot.reach_y : slot.reach_x;
      if (box_due) {
        next.raw[i] = box[2 * is_size + is_y];
        next.addend[i] = !is_size ? reach : is_y ? anchor_y : anchor_x;
        op.live[i] = confidences[op.at.cell_id % LANES].live;
      } else {
        next.raw[i] = element_of(now.data, group + i, slot);
        next.addend[i] = -confidences[i].cost;
        op.live[i] = now.mask[group + i] && confidences[i].live;
      }
      next.nan[i] = !box_due && confidences[i].nan;
    }
    if (has_op || op.kind == LAST_OP) out.write(next);

    // Dense scores are one beat; all else is 16 bytes.
    const bool op_ends = LANES == 4 || part || (!box_due && !slot.sparse);
    if (has_op) {
      if (op_ends && box_due == bool(slot.sparse)) now.mask = later_marks(now.mask, slot);
      if (op_ends) box_due = slot.sparse && !box_due;
      part = !op_ends;
    }
  } while (now.step.kind != LAST_STEP);
}

// In each lane, 2^addend times a function of the element: its sigmoid or, for a box's size, its
// exp or its sigmoid squared. All of these are a sum of logarithms and one exp2.
inline void activate(const Head& head, hls::stream<Gathered>& in, hls::stream<Activated>& out) {
  const Slot& slot = head.slot;
  Activated next;
ops:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Gathered now = in.read();
    next.op = now.op;
  lanes:
    for (int i = 0; i < LANES; i++) {
#pragma HLS UNROLL
      const Logit logit = to_logit(now.raw[i], slot);
      const Log sigmoid = -sigmoid_cost(logit);
      const Log plain = logit.negative ? Log(-logit.magnitude) : Log(logit.magnitude);
      const bool is_size = i % 2 == 1 && now.op.kind == BOX;
      const Log term = !is_size ? sigmoid : slot.square_wh ? Log(2 * sigmoid) : plain;
      next.power[i] = exp2(now.addend[i] + term, logit.nan || now.nan[i]);
    }
    out.write(next);
  } while (next.op.kind != LAST_OP);
}

// Makes an op's lanes float32: a score as it is, and a centre and a size into two edges of a box.
inline void corner(const Head& head, const Word image_sizes[JOB_IMAGES], hls::stream<Activated>& in,
                   hls::stream<Cornered>& out) {
  const Slot& slot = head.slot;
  Cornered next{};
ops:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Activated now = in.read();
    const Op& op = next.op = now.op;
    const Word size = image_sizes[op.at.image];
  axes:
    for (int i = 0; i < LANES; i += 2) {
#pragma HLS UNROLL
      const bool is_y = LANES == 2 ? op.part : i == 2;
      const Power &even = now.power[i], &odd = now.power[i + 1];
      const ap_uint<16> side = is_y ? size >> 16 : size;
      const Edges pair =
          op.kind == BOX ? corners(even, odd, cell_origin(op.at.cell_id, is_y, slot), side, slot)
                         : Edges{score(even), score(odd)};
      next.words.range(32 * i + 31, 32 * i) = op.live[i] ? pair.low : Word(0);
      next.words.range(32 * i + 63, 32 * i + 32) = op.live[i + 1] ? pair.high : Word(0);
    }
    out.write(next);
  } while (next.op.kind != LAST_OP);
}

// Sends each dense op as a beat, or a record for each score above the threshold. A trailer ends
// the job, and also each packet that reaches `packet_records`, unless that is 0.
inline void emit(const Head& head, hls::stream<Cornered>& in, hls::stream<Verdict>& verdict,
                 Axis& dst) {
  const Slot& slot = head.slot;
  static Word records;  // in the open packet, which may span heads
  if (head.number == 0) records = 0;

  const Word last_record = head.packet_records - 1;
  ap_uint<2> trailer_beats = 0;  // still to send
  ap_uint<16> status = STATUS_MORE;
  bool passes = false, ended = false;
beats:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    Beat beat;
    bool sends = true, last = false;
    if (trailer_beats != 0) {
      last = --trailer_beats == 0;
      const auto bits = trailer(KERNEL_YOLO_BOX, INTERFACE_VERSION, status, PLANE_CELLS, records);
      beat = part_of(bits, last);
      if (last) records = 0;
    } else {
      const Cornered now = in.read();
      const Op& op = now.op;
      beat = now.words;
      ended = op.kind == LAST_OP;
      // Ahead of the comparison, so that the next trip's read does not have to wait for that.
      if (passes && op.kind == BOX && (LANES == 4 || op.part)) {
        if (records++ == last_record) trailer_beats = TRAILER_BEATS;
      }
      if (slot.sparse && op.kind == SCORES) {
        const Word value = word_of(now.words, op.lane);
        const Place& at = op.at;
        passes = ap_int<32>(value) > slot.score_threshold && value != FLOAT_NAN;
        const RecordHead record{value, at.class_id, at.cell_id, at.anchor, at.image, head.number};
        beat = part_of(record.pack(), op.part);
      }
      sends = !ended && (passes || !slot.sparse);
      if (ended) status = verdict.read();
      if (ended && head.last) trailer_beats = TRAILER_BEATS;
    }
    if (sends) send(dst, beat, last);
  } while (!ended || trailer_beats != 0);
}

}  // namespace yb
