// The stages of yolo_box that see every input beat.
#pragma once

#include "yolo_box_free_interface.hpp"
#include "yolo_box_marks.hpp"
#include "yolo_box_math.hpp"

namespace yb {

inline void pass_beats(Word last_beat, PacketReader& packet, Axis& src, hls::stream<Beat>& out) {
#pragma HLS INLINE
beats:
  for (Word beat = 0; beat <= last_beat; beat++) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    out.write(packet.read(src));
  }
}

// Cuts the input beats into the planned steps, or passes those of an anchor-free head on as they
// are, and judges the packet. A stream can have only one reader, so this stage does all three.
inline void align(const Head& head, const FreeSlot& free_slot, Axis& src, hls::stream<Planned>& in,
                  hls::stream<Aligned>& out, hls::stream<Beat>& free_beats,
                  hls::stream<Verdict>& verdict) {
  constexpr int HISTORY_BYTES = 2 * BYTES + LEAD_BYTES - 1;
  static PacketReader packet;  // one packet holds all heads of a job
  if (head.number == 0 && !head.empty) packet.open(src);

  Ahead<Planned> planned(in);
  ap_uint<8 * HISTORY_BYTES> history = 0;
  bool has_first_beat = false;  // of a step that needs two
steps:
  while (!planned.item().last) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Planned now = planned.item();
    if (now.needs_beat) {
      history >>= BUS_BITS;
      history.range(8 * HISTORY_BYTES - 1, 8 * HISTORY_BYTES - BUS_BITS) = packet.read(src);
    }
    has_first_beat = now.needs_two_beats && !has_first_beat;
    if (!has_first_beat) {
      planned.next(in);
      const ap_uint<5> start = HISTORY_BYTES - LEAD_BYTES - now.distance;
      const ap_uint<8 * LEAD_BYTES + BUS_BITS> window = history >> 8 * start;
      out.write({now.step, now.count, window, window >> 8 * LEAD_BYTES});
    }
  }
  out.write({planned.item().step, 0, 0, 0});
  ap_uint<4> padding = planned.item().distance;

  if (head.anchor_free) {
    pass_beats(free_slot.last_byte / BYTES, packet, src, free_beats);
    padding = BYTES - 1 - free_slot.last_byte % BYTES;
  }
  verdict.write(head.last && !head.empty ? packet.close(src, padding) : Verdict(0));
}

// Turns one objectness logit a clock, with its IoU logit, into the cell's confidence and the
// cut-off for its class logits.
inline void weigh(const Head& head, hls::stream<Aligned>& in, hls::stream<Weighed>& out) {
  const Slot& slot = head.slot;
  // IoU terms are needed in the order that they came, in every layout.
  constexpr int INDEX_BITS = COMPACT ? 6 : 13;  // the indices wrap at the end of the buffer
  static_assert(1 << INDEX_BITS == (COMPACT ? SLOT_ANCHORS : PLANE_CELLS), "a term would be lost");
  static Term iou_terms[1 << INDEX_BITS];
#pragma HLS AGGREGATE variable=iou_terms compact=bit
#pragma HLS BIND_STORAGE variable=iou_terms type=ram_s2p
  ap_uint<INDEX_BITS> iou_write = 0, iou_read = 0;

  const ap_uint<24> iou_weight = (1 << WEIGHT_FRACTION) - slot.objectness_weight;
  Confidence latest = {false, false, 0};
  Aligned now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const StepKind kind = now.step.kind;
    const Word raw = slot.int8 ? Word(now.lead >> 32) : Word(now.lead >> 8);
    const Term term = weighted_cost(raw, kind == IOU ? iou_weight : slot.objectness_weight, slot);
    if (kind == IOU) {
      iou_terms[iou_write++] = term;
    } else if (kind == OBJECTNESS) {
      latest = confidence(raw, term, slot.iou_aware ? iou_terms[iou_read++] : Term{false, 0}, slot);
    }
    out.write({now.step, now.count, now.lead, now.data, latest, class_cutoff(latest, slot)});
  } while (now.step.kind != LAST_STEP);
}

struct Best {
  ap_uint<12> class_id;
  ap_int<9> key;  // below every byte where there is no class
};

// Returns the greatest class byte of a step, the first of equals, by a knockout.
inline Best best_of(const Weighed& now, const Slot& slot) {
#pragma HLS INLINE
  Best entries[2 * BYTES];
#pragma HLS ARRAY_PARTITION variable=entries type=complete
bytes:
  for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
    const int key = signed_byte(byte_of(now.data, i), slot.uint8);
    entries[BYTES + i] = {now.step.at.class_id | i, i < now.count ? key : -129};
  }
rounds:
  for (int i = BYTES - 1; i > 0; i--) {
#pragma HLS UNROLL
    entries[i] = entries[2 * i + 1].key > entries[2 * i].key ? entries[2 * i + 1] : entries[2 * i];
  }
  return entries[1];
}

// With `slot.best_class`, leaves each cell only its greatest class byte. That byte becomes the one
// element of the cell's last step, and the cell's other steps lose theirs.
inline void choose(const Head& head, hls::stream<Weighed>& in, hls::stream<Weighed>& out) {
  const Slot& slot = head.slot;
  Best best = {0, 0};
  Weighed now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const Best winner = best_of(now, slot);
    if (now.step.kind == OBJECTNESS || winner.key > best.key) best = winner;
    if (slot.best_class) {
      now.count = now.count != 0 && now.step.at.class_id / BYTES == slot.last_class / BYTES;
      now.step.at.class_id = best.class_id;
      now.data.range(7, 0) = signed_byte(best.key, slot.uint8);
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
      if (kind == OBJECTNESS && cell_id % BYTES == i) plane[cell_id / BYTES][i] = now.cutoff;
    }

    Keep mask = 0;
  compare:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      const bool is_float = i < LANES && !slot.int8;
      const ap_int<8> key = is_float ? class_key(word_of(now.data, i))
                                     : signed_byte(byte_of(now.data, i), slot.uint8);
      // A beat of float32 covers a quarter of a word of cut-offs.
      const int bank = i < LANES ? int(cell_id % BYTES) / LANES * LANES + i : i;
      mask[i] = kind != FIELDS && i < now.count && (!slot.sift || key >= stored[bank]);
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
