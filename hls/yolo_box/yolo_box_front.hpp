// The stages of yolo_box that cut the input into steps, and find the classes that need a score.
#pragma once

#include "yolo_box_marks.hpp"
#include "yolo_box_math.hpp"

namespace yb {

// Cuts the input beats into the planned steps. A step that skips a unit takes that unit's beats,
// and goes no further.
inline void align(hls::stream<Beat>& beats, hls::stream<Planned>& in, hls::stream<Aligned>& out) {
  constexpr int HISTORY_BYTES = 2 * BYTES + LEAD_BYTES - 1;
  Ahead<Planned> planned(in);
  ap_uint<8 * HISTORY_BYTES> history = 0;
  ap_uint<6> taken = 0;  // This counts the beats of the step that have been read.
  bool begun = false, lacks_more = false;
steps:
  while (!planned.item().last) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Planned now = planned.item();
    if (now.needs_beat) {
      history >>= BUS_BITS;
      history.range(8 * HISTORY_BYTES - 1, 8 * HISTORY_BYTES - BUS_BITS) = beats.read();
    }
    begun = begun ? lacks_more : now.needs_more;
    lacks_more = taken + 2 != now.beats;
    taken = begun ? int(taken) + 1 : 0;
    if (!begun) {
      planned.next(in);
      const ap_uint<5> start = HISTORY_BYTES - LEAD_BYTES - now.distance;
      const ap_uint<8 * LEAD_BYTES + BUS_BITS> window = history >> 8 * start;
      if (!now.skips) out.write({now.step, now.count, window, window >> 8 * LEAD_BYTES});
    }
  }
  out.write({planned.item().step, 0, 0, 0});
}

// Turns one objectness logit a clock, with its IoU logit, into the cell's confidence and the
// cut-off for its class logits.
inline void weigh(const Head& head, hls::stream<Filtered>& in, hls::stream<Weighed>& out) {
  const Slot& slot = head.slot;
  // Each anchor's latest IoU term waits here for its objectness. A dead NCHW cell comes without
  // one, and then any term will do.
  static Term iou_terms[SLOT_ANCHORS];
#pragma HLS AGGREGATE variable=iou_terms compact=bit
#pragma HLS BIND_STORAGE variable=iou_terms type=ram_s2p impl=lutram

  const ap_uint<24> iou_weight = (1 << WEIGHT_FRACTION) - slot.objectness_weight;
  Confidence latest = {false, false, 0};
  Filtered now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const StepKind kind = now.step.kind;
    const ap_uint<6> anchor = now.step.at.anchor;
    const Word raw = slot.int8 ? Word(now.lead >> 32) : Word(now.lead >> 8);
    const Term term = weighted_cost(raw, kind == IOU ? iou_weight : slot.objectness_weight, slot);
    if (kind == IOU) {
      iou_terms[anchor] = term;
    } else if (kind == OBJECTNESS) {
      latest = confidence(raw, term, slot.iou_aware ? iou_terms[anchor] : Term{false, 0}, slot);
    }
    out.write({now.step, now.closes, now.present, now.allowed, now.lead, now.data, latest,
               class_cutoff(latest, slot)});
  } while (now.step.kind != LAST_STEP);
}

struct Best {
  bool present, allowed;
  ap_uint<12> class_id;
  Word raw;
};

// Returns a step's greatest class logit, the first of equals, by a knockout.
inline Best best_of(const Weighed& now, const Slot& slot) {
#pragma HLS INLINE
  Best entries[2 * BYTES];
#pragma HLS ARRAY_PARTITION variable=entries type=complete
elements:
  for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
    const Word raw = i < LANES ? element_of(now.data, i, slot) : Word(byte_of(now.data, i));
    entries[BYTES + i] = {now.present[i], now.allowed[i], now.step.at.class_id | i, raw};
  }
rounds:
  for (int i = BYTES - 1; i > 0; i--) {
#pragma HLS UNROLL
    const Best low = entries[2 * i], high = entries[2 * i + 1];
    entries[i] = high.present && rank_of(high.raw, slot) > rank_of(low.raw, slot) ? high : low;
  }
  return entries[1];
}

// With `slot.best_class`, leaves an interleaved cell only its greatest class logit. If it is
// allowed, that logit becomes the one element of the cell's last step. The cell's other steps lose
// theirs.
inline void choose(const Head& head, hls::stream<Weighed>& in, hls::stream<Weighed>& out) {
  const Slot& slot = head.slot;
  Best best = {false, false, 0, 0};
  ap_int<32> best_rank = 0;
  Weighed now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const Best winner = best_of(now, slot);
    const ap_int<32> rank = rank_of(winner.raw, slot);
    if (now.step.kind == OBJECTNESS || rank > best_rank) best = winner, best_rank = rank;
    if (slot.best_class && !in_planes(slot) && now.step.kind != FIELDS) {
      now.present = now.closes && best.allowed;
      now.step.at.class_id = best.class_id;
      now.data.range(31, 0) = best.raw;
    }
    out.write(now);
  } while (now.step.kind != LAST_STEP);
}

// Compares a whole beat of class logits with their cells' cut-offs. A step that leaves nothing to
// do goes no further.
inline void sift(const Head& head, hls::stream<Weighed>& in, hls::stream<Sifted>& out) {
  const Slot& slot = head.slot;
  static Cutoff plane[PLANE_CELLS / BYTES][BYTES];
#pragma HLS ARRAY_PARTITION variable=plane type=complete dim=2
  Weighed now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const StepKind kind = now.step.kind;
    const ap_uint<13> cell_id = now.step.at.cell_id;

    Cutoff stored[BYTES];
#pragma HLS ARRAY_PARTITION variable=stored type=complete
  banks:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      stored[i] = now.cutoff;
      if (!in_planes(slot)) continue;
      stored[i] = plane[cell_id / BYTES][i];
      // Dead cells may have no step, so a cell closes those after it.
      if (kind == OBJECTNESS && cell_id % BYTES <= i)
        plane[cell_id / BYTES][i] = cell_id % BYTES == i ? now.cutoff : Cutoff(128);
    }

    Keep mask = 0;
  compare:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      // A beat of float32 covers a quarter of a word of cut-offs.
      const int bank = i < LANES ? int(cell_id % BYTES) / LANES * LANES + i : i;
      mask[i] = now.present[i] && (!slot.sift || element_key(now.data, i, slot) >= stored[bank]);
    }
    if (kind != IOU && (kind != CLASSES || mask != 0)) {
      const ap_uint<5> marks = count_marks(leading_marks(mask, slot));
      const int box_ops = kind == OBJECTNESS ? BOX_BEATS : 0;
      const ap_uint<7> ops = slot.sparse ? int(marks) * RECORD_BEATS : int(marks) + box_ops;
      out.write({now.step, kind == LAST_STEP, mask, ops, now.fields, now.data, now.confidence});
    }
  } while (now.step.kind != LAST_STEP);
}

}  // namespace yb
