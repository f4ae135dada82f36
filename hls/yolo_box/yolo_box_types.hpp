// What the stages of yolo_box hand each other. yolo_box_pkg.sv has a packed struct for each.
#pragma once

#include "../common/yb_dataflow.hpp"
#include "yolo_box_interface.hpp"

namespace yb {

constexpr int LANES = BUS_BITS / 32;  // a lane is one float32 of a beat
constexpr int BOX_BEATS = 4 / LANES;
constexpr int RECORD_BEATS = 2 * BOX_BEATS;
constexpr int BYTE_BITS = BUS_BITS == 64 ? 3 : 4;  // of a byte's place in its beat
constexpr int UNIT_BITS = 5 + BYTE_BITS;
static_assert(1 << UNIT_BITS == UNIT_BEATS * BYTES, "a unit's length would wrap");
constexpr int LEAD_BYTES = 5;  // an int8 cell's four box fields and its objectness

using Cost = ap_uint<LOG_BITS>;    // -log2 of a probability, or a logit times log2(e): 0 to 256
using Log = ap_int<LOG_BITS + 3>;  // a sum of logarithms: -1024 to 1024
using Position = ap_int<POSITION_FRACTION + 4>;  // in image sides: -8 to 8
using Cutoff = ap_int<9>;                        // the least class key that may pass: -128 to 128
using Verdict = ap_uint<2>;                      // the input packet's status

// An element times log2(e), in sign and magnitude.
struct Logit {
  bool negative, nan;
  Cost magnitude;
};

// A cell's objectness, weighted with its IoU. A cell that is not live gives zeros.
struct Confidence {
  bool live, nan;
  Cost cost;
};

// The number 2^exponent * (1 + fraction).
struct Power {
  bool nan;
  ap_int<11> exponent;
  ap_uint<MANTISSA_FRACTION> fraction;
};

// A unit is what an interleaved head may skip in one step: a cell, or all cells of a position.
struct Unit {
  bool scouted;  // the head's units are looked at, and the dead ones skipped
  bool by_position;
  ap_uint<UNIT_BITS> elements;
};

// One head of a job. It is steady while the stages run.
struct Head {
  Slot slot;
  Unit unit;
  ap_uint<4> index;   // of its slot
  ap_uint<4> number;  // within the frame, which may span jobs
  bool empty;         // the job has no heads, and only sends its trailer
  bool first, last;   // of the job
  bool ends_frame;
  bool anchor_free;  // the slot is a FreeSlot, and `slot` means nothing
  bool selects;      // the job's candidates go through the selection stage
  bool filters;      // its class logits must reach their keys in `class_cutoffs`
  Word packet_records;
};

// Where an element lies in its head.
struct Location {
  ap_uint<8> image;
  ap_uint<6> anchor;
  ap_uint<16> cell_id;
  ap_uint<12> class_id;
};

enum StepKind : unsigned char {
  IOU,         // one IoU logit; up to a beat of them from an NCHW plane, until `retain`
  FIELDS,      // up to a beat of tx, ty, tw or th
  OBJECTNESS,  // the same for objectness; when interleaved, also the cell's first classes
  CLASSES,     // up to a beat of class logits
  LAST_STEP    // no data: the head has ended
};

// A step is the piece of a tensor that the front half takes in one clock.
struct Step {
  StepKind kind;
  ap_uint<2> field;
  Location at;  // of its first element
};

enum OpKind : unsigned char {
  SCORES,  // a class logit in each lane
  BOX,     // a centre and a size logit in each pair of lanes
  LAST_OP  // no data: the head has ended
};

// An op is the work behind one output beat. On a 64-bit bus, 16 bytes of output take two parts.
struct Op {
  OpKind kind;
  bool part;
  ap_uint<LANES> live;  // the lanes that do not give 0
  ap_uint<2> lane;      // the lane that a record takes its score from
  Location at;
};

struct Planned {
  Step step;
  ap_uint<5> count;  // of its elements, but for an interleaved IoU or objectness logit
  bool last;         // the step is LAST_STEP
  bool skips;        // it passes over a whole unit instead
  bool needs_beat, needs_more;
  ap_uint<6> beats;     // that it needs
  ap_uint<5> distance;  // in bytes, from its data to the end of the newest beat
};

struct Aligned {
  Step step;
  ap_uint<5> count;
  ap_uint<8 * LEAD_BYTES> lead;  // the bytes before the data; they end with an IoU or objectness
  Beat data;
};

struct Paired {
  Aligned aligned;
  Beat cutoffs;  // of its classes
};

struct Filtered {
  Step step;
  bool last;          // the step is LAST_STEP
  bool begins_plane;  // its first cell is cell 0
  bool closes;        // it has the last class
  Keep present;       // the class logits, or the cells of an objectness plane, that matter
  Keep allowed;       // the class logits that reach their keys in `class_cutoffs`
  ap_uint<8 * LEAD_BYTES> lead;
  Beat data;
};

struct Retained {
  Filtered filtered;
  bool splits;                    // each cell that is present needs a step of its own
  ap_uint<6> steps;               // that follow from it
  Beat ious;                      // of the cells of an objectness plane
  ap_uint<12 * BYTES> class_ids;  // the best class of each cell
};

struct Weighed {
  Step step;
  bool closes;
  Keep present, allowed;
  Word fields;  // an interleaved int8 cell's tx, ty, tw and th
  Beat data;
  Confidence confidence;  // of the latest cell
  Cutoff cutoff;
};

struct Sifted {
  Step step;
  bool last;       // the step is LAST_STEP
  Keep mask;       // the class logits that need a score
  ap_uint<7> ops;  // that follow from the step
  Word fields;
  Beat data;
  Confidence confidence;
};

// An op, or a step that has no op and only leaves its data in the plane buffers.
struct Issued {
  Op op;
  bool has_op, stores_fields, stores_confidence;
  ap_uint<2> field;
  ap_uint<2> quarter;  // of the step's elements, which holds the op's lanes
  Keep mask;
  Word fields;
  Beat data;
  Confidence confidence;
};

// An op with all that is known of its cells. `op.live` marks the lanes that hold a class logit.
struct Recalled {
  Op op;
  Word box[4];  // tx, ty, tw and th
  Word classes[LANES];
  Confidence confidences[LANES];
};

struct Filled {
  Op op;
  Word raw[LANES];
  Log addend[LANES];
  ap_uint<LANES> nan;
};

struct Activated {
  Op op;
  Power power[LANES];
  bool backward[LANES / 2];  // for each pair of lanes: the centre lies before its origin
};

struct Cornered {
  Op op;
  Beat words;
};

// A score that has passed its threshold, with its box. In a dense job, `box` carries its beats.
struct Candidate {
  bool last;  // this is an end marker, and `score` holds status flags
  ap_uint<4> head;
  ap_uint<8> image;
  ap_uint<6> anchor;
  ap_uint<16> cell_id;
  ap_uint<12> class_id;
  Word score;   // float32
  Word box[4];  // float32: x0, x1, y0, y1
};

inline Candidate end_marker(ap_uint<16> status) {
#pragma HLS INLINE
  return {true, 0, 0, 0, 0, 0, status, {0, 0, 0, 0}};
}

// An anchor-free head, or none at all, leaves the anchored front end only its end marker to pass on.
inline bool is_anchored(const Head& head) {
#pragma HLS INLINE
  return !head.empty && !head.anchor_free;
}

// Whether the head is NCHW. The compact kernel has no plane buffers, and never takes this path.
inline bool in_planes(const Slot& slot) {
#pragma HLS INLINE
  return !COMPACT && !slot.interleaved;
}

inline int beat_elements(const Slot& slot) {
#pragma HLS INLINE
  return slot.int8 ? BYTES : LANES;
}

inline int cell_elements(const Slot& slot) {
#pragma HLS INLINE
  return LEAD_BYTES + slot.last_class + 1;
}

// A uint8 is read as the int8 that is 128 less. The host lowers the zero point to match.
inline ap_int<8> signed_byte(ap_uint<8> raw, bool uint8) {
#pragma HLS INLINE
  return raw ^ (uint8 ? 128 : 0);
}

// Says whether an unsigned key reaches its byte of `class_cutoffs`.
inline bool reaches(ap_uint<8> key, ap_uint<8> cutoff) {
#pragma HLS INLINE
  return key >= cutoff && cutoff != CLOSED;
}

inline Word word_of(Beat data, ap_uint<2> index) {
#pragma HLS INLINE
  return data >> 32 * (index % LANES);
}

inline ap_uint<8> byte_of(Beat data, ap_uint<4> index) {
#pragma HLS INLINE
  return data >> 8 * (index % BYTES);
}

inline Word element_of(Beat data, ap_uint<4> index, const Slot& slot) {
#pragma HLS INLINE
  return slot.int8 ? Word(byte_of(data, index)) : word_of(data, index);
}

}  // namespace yb
