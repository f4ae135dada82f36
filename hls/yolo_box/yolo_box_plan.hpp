// The stage of yolo_box that walks a head in memory order.
#pragma once

#include "yolo_box_types.hpp"

namespace yb {

// Counts from 0 to `limit` in strides of `skip` + 1, a power of two, and then starts again.
// `last` is worked out a trip early, so that counters can be chained.
template <int BITS>
class Counter {
 public:
  using Value = ap_uint<BITS>;

  Counter(Value limit, Value skip)
      : value(0),
        last((limit | skip) == skip),
        single_(last),
        stride_(skip + 1),
        before_last_((limit & ~skip) - stride_) {}

  void tick() {
#pragma HLS INLINE
    const bool wraps = last;
    last = wraps ? single_ : value == before_last_;
    value = wraps ? Value(0) : Value(value + stride_);
  }

  Value value;
  bool last;

 private:
  const bool single_;
  const Value stride_, before_last_;
};

// The counters of a head. A plane of box fields or classes is walked a beat at a time, and other
// planes a cell at a time. Interleaved cells are counted outside their channels. A counter that
// the layout does not use stays at 0, and is always `last`.
class Walk {
 public:
  Walk(const Slot& slot, bool empty)
      : slot_(slot),
        beat_(slot.int8 ? BYTES - 1 : LANES - 1),
        no_fields_(slot.interleaved && slot.int8),
        beats_(slot.interleaved ? 0 : int(slot.last_cell), beat_),
        plane_cells_(slot.interleaved ? 0 : int(slot.last_cell), 0),
        grid_cells_(slot.interleaved ? int(slot.last_cell) : 0, 0),
        fields_(3, slot.interleaved ? LANES - 1 : 0),
        classes_(slot.last_class, slot.interleaved ? int(beat_) : 0),
        anchors_(slot.last_anchor, 0),
        images_(slot.last_image, 0),
        in_iou_(!empty && slot.iou_aware),
        in_fields_(!empty && !slot.iou_aware && !no_fields_),
        in_objectness_(!empty && !slot.iou_aware && no_fields_),
        in_classes_(false),
        has_classes_(in_objectness_),
        ended_(empty) {}

  bool ended() const { return ended_; }

  Step step() const {
#pragma HLS INLINE
    const StepKind kind = in_iou_          ? IOU
                          : in_fields_     ? FIELDS
                          : in_objectness_ ? OBJECTNESS
                          : in_classes_    ? CLASSES
                                           : LAST_STEP;
    const ap_uint<16> cell_id = beats_.value | plane_cells_.value | grid_cells_.value;
    return {kind, fields_.value, {images_.value, anchors_.value, cell_id, classes_.value}};
  }

  // Returns the number of box fields or class logits in the step.
  ap_uint<5> count() const {
#pragma HLS INLINE
    const bool partial = slot_.interleaved ? has_classes_ && classes_.last : beats_.last;
    const ap_uint<4> last = slot_.interleaved ? int(slot_.last_class) : int(slot_.last_cell);
    return has_classes_ || in_fields_ ? int(partial ? ap_uint<4>(last & beat_) : beat_) + 1 : 0;
  }

  void advance() {
#pragma HLS INLINE
    const bool beats_end = beats_.last, cells_end = plane_cells_.last;
    const bool grid_ends = grid_cells_.last, last_anchor = anchors_.last;
    const bool iou_ends = in_iou_ && cells_end && last_anchor;
    const bool fields_end = in_fields_ && beats_end && fields_.last;
    const bool classes_end = has_classes_ && beats_end && classes_.last;
    const bool head_ends = grid_ends && last_anchor && images_.last;
    const bool iou_follows = slot_.iou_aware && last_anchor;
    const bool opens_cell = iou_ends || (classes_end && !head_ends && !iou_follows);

    if (in_fields_ || in_classes_) beats_.tick();
    if (in_iou_ || in_objectness_) plane_cells_.tick();
    if (classes_end && (last_anchor || !slot_.anchors_inner)) grid_cells_.tick();
    if (in_fields_ && beats_end) fields_.tick();
    if (has_classes_ && beats_end) classes_.tick();
    if ((in_iou_ && cells_end) || (classes_end && (grid_ends || slot_.anchors_inner)))
      anchors_.tick();
    if (classes_end && grid_ends && last_anchor) images_.tick();

    in_classes_ = (in_classes_ || (in_objectness_ && cells_end)) && !classes_end;
    in_objectness_ = (opens_cell && no_fields_) || fields_end || (in_objectness_ && !cells_end);
    in_fields_ = (opens_cell && !no_fields_) || (in_fields_ && !fields_end);
    in_iou_ = (classes_end && !head_ends && iou_follows) || (in_iou_ && !iou_ends);
    has_classes_ = in_classes_ || (in_objectness_ && slot_.interleaved);
    ended_ = classes_end && head_ends;
  }

 private:
  const Slot slot_;
  const ap_uint<4> beat_;  // the elements in a beat, less one
  const bool no_fields_;   // an interleaved int8 cell's box fields ride along with its objectness
  Counter<16> beats_, plane_cells_, grid_cells_;
  Counter<2> fields_;
  Counter<12> classes_;
  Counter<6> anchors_;
  Counter<8> images_;
  bool in_iou_, in_fields_, in_objectness_, in_classes_, has_classes_, ended_;
};

// Names one step a clock, and the beats that it needs. It sees no data, so that nothing which
// `align` carries from one trip to the next waits for a sum.
inline void plan(const Head& head, hls::stream<Planned>& out) {
  const Slot& slot = head.slot;
  Walk walk(slot, !is_anchored(head));
  ap_uint<4> unread = 0;  // bytes of the newest beat
steps:
  while (!walk.ended()) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Step step = walk.step();
    const ap_uint<5> count = walk.count();
    walk.advance();

    const int element = slot.int8 ? 1 : 4;
    const bool has_fields = step.kind == OBJECTNESS && slot.interleaved && slot.int8;
    const bool has_logit = step.kind == IOU || step.kind == OBJECTNESS;
    const ap_uint<3> lead = has_fields ? LEAD_BYTES : has_logit ? element : 0;
    const ap_uint<5> data = count * element;
    const ap_int<7> balance = unread - ap_uint<5>(lead + data);
    unread = balance & (BYTES - 1);
    out.write({step, count, false, balance < 0, balance < -BYTES, unread + data});
  }
  out.write({walk.step(), 0, true, false, false, unread});
}

}  // namespace yb
