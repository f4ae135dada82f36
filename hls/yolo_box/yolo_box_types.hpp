// What the stages of yolo_box hand each other. vivado/rtl/yolo_box/yolo_box_pkg.sv has the same types.
#pragma once

#include "../common/yb_dataflow.hpp"
#include "yolo_box_interface.hpp"

namespace yb {

constexpr int LANES = BUS_BITS / 32;

using Cost = ap_uint<LOG_BITS>;    // -log2 of a probability, or a logit times log2(e): 0 to 256
using Log = ap_int<LOG_BITS + 3>;  // a sum of logarithms: -1024 to 1024
using Position = ap_int<27>;       // in image sides: -8 to 8
using Cutoff = ap_int<9>;          // the least class key that may pass: -128 to 128
using Verdict = ap_uint<2>;        // the input packet's status

struct Logit {
  bool negative, nan;
  Cost magnitude;
};

struct Confidence {
  bool live, nan;
  Cost cost;
};

// 2^exponent * (1 + fraction)
struct Power {
  bool nan;
  ap_int<11> exponent;
  ap_uint<MANTISSA_FRACTION> fraction;
};

// One head of a job. It is steady while the stages run.
struct Head {
  Slot slot;
  ap_uint<4> index;   // of its slot
  ap_uint<5> number;  // within the job
  bool empty, last;
  Word packet_records;
};

// Where an element lies in its head.
struct Place {
  ap_uint<8> image;
  ap_uint<6> anchor;
  ap_uint<16> cell_id;
  ap_uint<12> class_id;
};

enum StepKind : unsigned char {
  IOU,         // one IoU logit
  FIELDS,      // up to a beat of tx, ty, tw or th
  OBJECTNESS,  // one objectness logit; when interleaved, also the cell's first classes
  CLASSES,     // up to a beat of class logits
  LAST_STEP    // no data: the head has ended
};

// A piece of the tensor.
struct Step {
  StepKind kind;
  ap_uint<2> field;
  Place at;  // of its first element
};

enum OpKind : unsigned char {
  SCORES,  // a class logit in each lane
  BOX,     // a centre and a size logit in each pair of lanes
  LAST_OP
};

// The work behind one output beat. On a 64-bit bus a box, or a record's head, takes two parts.
struct Op {
  OpKind kind;
  bool part;
  ap_uint<LANES> live;  // lanes that do not give 0
  ap_uint<2> lane;      // the lane that a record takes its score from
  Place at;
};

struct Planned {
  Step step;
  ap_uint<5> count;     // box fields or class logits
  ap_uint<2> beats;     // new ones that the step needs
  ap_uint<5> distance;  // bytes from its data to the end of the newest beat
};

struct Aligned {
  Step step;
  ap_uint<5> count;
  ap_uint<40> lead;  // the five bytes before the data, which end with an IoU or objectness logit
  Beat data;
};

struct Weighed {
  Step step;
  ap_uint<5> count;
  Word fields;  // an interleaved int8 cell's tx, ty, tw and th
  Beat data;
  Confidence confidence;  // of the latest cell
  Cutoff cutoff;
};

struct Sifted {
  Step step;
  Keep mask;  // the class logits that need a score
  Word fields;
  Beat data;
  Confidence confidence;
};

struct Gathered {
  Op op;
  Word raw[LANES];
  Log addend[LANES];
  ap_uint<LANES> nan;
};

struct Activated {
  Op op;
  Power power[LANES];
};

struct Cornered {
  Op op;
  Beat words;
};

// The word or the byte at `index`.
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
