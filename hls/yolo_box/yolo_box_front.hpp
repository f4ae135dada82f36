// The stages of yolo_box that see every input beat.
#pragma once

#include "yolo_box_math.hpp"

namespace yb {

// The counters that walk a head in memory order.
class Walk {
 public:
  Walk(const Slot& slot, bool empty)
      : slot_(slot), step_{empty ? LAST_STEP : slot.iou_aware ? IOU : opening(), 0, {0, 0, 0, 0}} {}

  const Step& step() const { return step_; }

  // Moves to the next step. Returns the number of box fields or class logits in the one it left.
  ap_uint<5> advance() {
#pragma HLS INLINE
    const StepKind kind = step_.kind;
    Place& at = step_.at;
    const bool interleaved = slot_.interleaved;
    const bool has_classes = kind == CLASSES || (kind == OBJECTNESS && interleaved);
    const bool has_data = has_classes || kind == FIELDS;

    // Elements in a beat, less one: the low bits that a beat-wide counter skips.
    const ap_uint<4> beat = slot_.int8 ? BYTES - 1 : LANES - 1;
    const ap_uint<4> cell_skip = has_data && !interleaved ? beat : ap_uint<4>(0);
    const ap_uint<4> class_skip = interleaved ? beat : ap_uint<4>(0);
    const ap_uint<2> field_skip = interleaved ? LANES - 1 : 0;

    const bool last_cell = (at.cell_id | cell_skip) == (slot_.last_cell | cell_skip);
    const bool last_class = (at.class_id | class_skip) == (slot_.last_class | class_skip);
    const bool last_field = (step_.field | field_skip) == 3;
    const bool last_anchor = at.anchor == slot_.last_anchor;
    const bool last_image = at.image == slot_.last_image;

    // In planes the cell counter is innermost; when interleaved it is outside the channels.
    const bool next_channel = interleaved || last_cell;
    const bool classes_end = has_classes && next_channel && last_class;
    const bool next_cell = !interleaved || (classes_end && (last_anchor || !slot_.anchors_inner));
    const bool next_anchor =
        kind == IOU ? next_channel : classes_end && (last_cell || slot_.anchors_inner);
    const bool next_image = classes_end && last_cell && last_anchor;

    if (next_cell) at.cell_id = last_cell ? 0 : int(at.cell_id | cell_skip) + 1;
    if (next_channel && kind == FIELDS) step_.field = (step_.field | field_skip) + 1;
    if (next_channel && has_classes)
      at.class_id = last_class ? 0 : int(at.class_id | class_skip) + 1;
    if (next_anchor) at.anchor = last_anchor ? 0 : int(at.anchor) + 1;
    if (next_image) at.image++;

    if (next_image && last_image) {
      step_.kind = LAST_STEP;
    } else if (classes_end) {
      step_.kind = slot_.iou_aware && last_anchor ? IOU : opening();
    } else if (next_channel) {
      if (kind == IOU && last_anchor) step_.kind = opening();
      if (kind == FIELDS && last_field) step_.kind = OBJECTNESS;
      if (kind == OBJECTNESS) step_.kind = CLASSES;
    }

    const bool partial = interleaved ? has_classes && last_class : last_cell;
    const ap_uint<4> last =
        interleaved ? ap_uint<4>(slot_.last_class) : ap_uint<4>(slot_.last_cell);
    return has_data ? int(partial ? ap_uint<4>(last & beat) : beat) + 1 : 0;
  }

 private:
  // An interleaved int8 cell's box fields ride along with its objectness.
  StepKind opening() const { return slot_.interleaved && slot_.int8 ? OBJECTNESS : FIELDS; }

  const Slot slot_;
  Step step_;
};

// Names one step a clock, and the beats that it needs. It sees no data, so that nothing which
// `align` carries from one trip to the next waits for a sum.
inline void plan(const Head& head, hls::stream<Planned>& out) {
  const Slot& slot = head.slot;
  Walk walk(slot, head.empty);
  ap_uint<4> unread = 0;  // bytes of the newest beat
  Planned next;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    next.step = walk.step();
    next.count = walk.advance();

    const StepKind kind = next.step.kind;
    const int element = slot.int8 ? 1 : 4;
    const int fields = kind == OBJECTNESS && slot.interleaved && slot.int8 ? 4 : 0;
    const ap_uint<3> lead = kind == IOU || kind == OBJECTNESS ? fields + element : 0;
    const ap_uint<5> data = next.count * element;
    const ap_int<7> balance = unread - lead - data;
    unread = balance & (BYTES - 1);
    next.beats = balance >= 0 ? 0 : balance >= -BYTES ? 1 : 2;
    next.distance = unread + data;
    out.write(next);
  } while (next.step.kind != LAST_STEP);
}

// Cuts the input beats into the planned steps, and judges the packet.
inline void align(const Head& head, Axis& src, hls::stream<Planned>& in, hls::stream<Aligned>& out,
                  hls::stream<Verdict>& verdict) {
  constexpr int HISTORY_BYTES = 2 * BYTES + 4;
  static PacketReader packet;  // one packet holds all heads of a job
  if (head.number == 0) packet.open();

  ap_uint<8 * HISTORY_BYTES> history = 0;
  Planned now{};
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    if (now.beats == 0) now = in.read();
    if (now.beats != 0) {
      history >>= BUS_BITS;
      history.range(8 * HISTORY_BYTES - 1, 8 * HISTORY_BYTES - BUS_BITS) = packet.read(src);
      now.beats--;
    }
    if (now.beats == 0) {
      const ap_uint<5> start = HISTORY_BYTES - 5 - now.distance;
      const ap_uint<40 + BUS_BITS> window = history >> 8 * start;
      out.write({now.step, now.count, window, window >> 40});
    }
  } while (now.step.kind != LAST_STEP);

  verdict.write(head.last && !head.empty ? packet.close(src, now.distance) : Verdict(0));
}

// Turns one objectness logit a clock, with its IoU logit, into the cell's confidence and the
// cut-off for its class logits.
inline void weigh(const Head& head, hls::stream<Aligned>& in, hls::stream<Weighed>& out) {
  const Slot& slot = head.slot;
  // IoU terms are needed in the order that they came, in every layout.
  static Term iou_terms[PLANE_CELLS];
#pragma HLS AGGREGATE variable=iou_terms compact=bit
#pragma HLS BIND_STORAGE variable=iou_terms type=ram_s2p impl=bram
  ap_uint<13> iou_write = 0, iou_read = 0;
  static_assert(PLANE_CELLS == 1 << 13, "the indices wrap at the end of the buffer");

  const ap_uint<24> iou_weight = (1 << WEIGHT_FRACTION) - slot.objectness_weight;
  Confidence latest{};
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
      stored[i] = plane[cell_id / BYTES][i];
      if (kind == OBJECTNESS && cell_id % BYTES == i) plane[cell_id / BYTES][i] = now.cutoff;
    }

    Keep mask = 0;
  compare:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      const bool is_float = i < LANES && !slot.int8;
      const ap_int<8> key =
          is_float ? class_key(word_of(now.data, i)) : ap_int<8>(byte_of(now.data, i));
      // A beat of float32 covers a quarter of a word of cut-offs.
      const int bank = i < LANES ? int(cell_id % BYTES) / LANES * LANES + i : i;
      const Cutoff cutoff = slot.interleaved ? now.cutoff : stored[bank];
      mask[i] = kind != FIELDS && i < now.count && (!slot.sift || key >= cutoff);
    }
    if (kind != IOU && (kind != CLASSES || mask != 0)) {
      out.write({now.step, mask, now.fields, now.data, now.confidence});
    }
  } while (now.step.kind != LAST_STEP);
}

}  // namespace yb
