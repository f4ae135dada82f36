// The stages of yolo_box that read the window `class_cutoffs`, and apply it to heads with anchors.
#pragma once

#include "yolo_box.hpp"
#include "yolo_box_free_interface.hpp"
#include "yolo_box_math.hpp"

namespace yb {

// Gives each front end a beat of the window for each beat of class logits. An anchor-free tensor
// goes round its slot's rows, and an anchored step reads at its first class.
inline void cutoffs(const Head& head, const FreeSlot& free_slot, const Beat window[CUTOFF_BEATS],
                    hls::stream<Aligned>& in, hls::stream<Paired>& anchored,
                    hls::stream<Beat>& anchor_free) {
  constexpr int ROW_BEATS = CUTOFF_ROW_BYTES / BYTES;
  using Index = ap_uint<CUTOFF_ROW_BITS + ROW_BEATS / 2>;
  static_assert(1 << Index::width == CUTOFF_BEATS, "an index must wrap with the window");

  const Index first = free_slot.first_cutoff_row * ROW_BEATS;
  const Index last = free_slot.last_cutoff_row * ROW_BEATS + ROW_BEATS - 1;
  const Word count = head.anchor_free ? int(free_slot.last_byte / BYTES) + 1 : 0;
  Index index = first;
beats:
  for (Word beat = 0; beat < count; beat++) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=0 max=400000
    YB_TRIP();
    anchor_free.write(head.filters ? window[index] : Beat(0));
    index = index == last ? first : Index(index + 1);
  }

  const Slot& slot = head.slot;
  Aligned now;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    // A class has as many bytes as an element or, in NCHW, a whole row.
    const int bytes = in_planes(slot) ? CUTOFF_ROW_BYTES : slot.int8 ? 1 : 4;
    const Index of_class = now.step.at.class_id * bytes / BYTES;
    anchored.write({now, head.filters ? window[of_class] : Beat(0)});
  } while (now.step.kind != LAST_STEP);
}

// Compares a step's class logits with their classes' keys. One that falls short is no longer
// present. With `slot.best_class` it may still be its cell's best, so it stays, and only loses its
// bit in `allowed`. In an NCHW objectness plane, only the cells that must be weighed stay present:
// the live ones if `slot.sift`, and else all.
inline void filter(const Head& head, hls::stream<Paired>& in, hls::stream<Filtered>& out) {
  const Slot& slot = head.slot;
  const ap_uint<12> closing_class = slot.last_class & (in_planes(slot) ? -1 : -beat_elements(slot));
  Filtered next;
steps:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Paired paired = in.read();
    const Aligned& now = paired.aligned;
    const StepKind kind = now.step.kind;
    const bool has_cells = kind == OBJECTNESS && in_planes(slot);
    const bool has_classes = kind == CLASSES || (kind == OBJECTNESS && !has_cells);
    const bool closes = has_classes && now.step.at.class_id == closing_class;
    const bool begins_plane = now.step.at.cell_id == 0;
    next = {now.step, kind == LAST_STEP, begins_plane, closes, 0, 0, now.lead, now.data};
  elements:
    for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
      // A float32 meets the first of its four bytes of the window.
      const bool is_float = i < LANES && !slot.int8;
      const ap_uint<8> cutoff = byte_of(paired.cutoffs, is_float ? 4 * i : i);
      next.allowed[i] = !has_classes || reaches(element_key(now.data, i, slot) + 128, cutoff);
      if (is_float && has_classes && slot.best_class)
        next.data[32 * i + 31] = ranking_sign(word_of(now.data, i));
    }
    next.present = kind == FIELDS ? Keep(0) : Keep(~(Keep(-1) << now.count));
    if (has_cells && slot.sift) next.present &= live_elements(now.data, slot);
    if (!slot.best_class) next.present &= next.allowed;
    out.write(next);
  } while (!next.last);
}

}  // namespace yb
