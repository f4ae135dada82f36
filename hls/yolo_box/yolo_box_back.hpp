// The stages of yolo_box that turn ops into scores and boxes.
#pragma once

#include "yolo_box_math.hpp"

// The compact kernel gives an op of four lanes two clocks, so that lanes share their arithmetic.
#if COMPACT && BUS_BITS == 128
#define OP_CLOCKS 2
#else
#define OP_CLOCKS 1
#endif

namespace yb {

// In each lane, 2^addend times a function of the element: its sigmoid or, for a box's size, its
// exp or its sigmoid squared. All of these are a sum of logarithms and one exp2. With
// `slot.linear_xy`, the function of a box's centre is the magnitude of its byte.
inline void activate(const Head& head, hls::stream<Filled>& in, hls::stream<Activated>& out) {
  const Slot& slot = head.slot;
  Activated next;
ops:
  do {
    YB_PRAGMA(HLS PIPELINE II=OP_CLOCKS style=flp)
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Filled now = in.read();
    next.op = now.op;
  lanes:
    for (int i = 0; i < LANES; i++) {
#pragma HLS UNROLL
      const Logit logit = to_logit(now.raw[i], slot);
      const Log sigmoid = -sigmoid_cost(logit);
      const Log plain = logit.negative ? Log(-logit.magnitude) : Log(logit.magnitude);
      const bool is_size = i % 2 == 1 && now.op.kind == BOX;
      Log term = !is_size ? sigmoid : slot.square_wh ? Log(2 * sigmoid) : plain;
      if (i % 2 == 0) {
        const bool linear = slot.linear_xy && now.op.kind == BOX;
        if (linear) term = -Cost(BYTE_COST[magnitude_of(byte_steps(now.raw[i], slot))]);
        next.backward[i / 2] = linear && logit.negative;
      }
      next.power[i] = exp2(now.addend[i] + term, logit.nan || now.nan[i]);
    }
    out.write(next);
  } while (next.op.kind != LAST_OP);
}

// Makes an op's lanes float32: a score as it is, and a centre and a size into two edges of a box.
inline void corner(const Head& head, const Word image_sizes[JOB_IMAGES], hls::stream<Activated>& in,
                   hls::stream<Cornered>& out) {
  const Slot& slot = head.slot;
  Cornered next;
  next.words = 0;
ops:
  do {
    YB_PRAGMA(HLS PIPELINE II=OP_CLOCKS style=flp)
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
      const Position origin = cell_origin(op.at.cell_id, is_y, slot);
      const Edges box = corners(even, now.backward[i / 2], odd, origin, side, slot);
      const Edges pair = op.kind == BOX ? box : Edges{score(even), score(odd)};
      next.words.range(32 * i + 31, 32 * i) = op.live[i] ? pair.low : Word(0);
      next.words.range(32 * i + 63, 32 * i + 32) = op.live[i + 1] ? pair.high : Word(0);
    }
    out.write(next);
  } while (next.op.kind != LAST_OP);
}

// Makes a candidate of each score above the threshold and the box that follows it. A dense job's
// ops all pass, a beat each.
inline void assemble(const Head& head, hls::stream<Cornered>& in, hls::stream<Candidate>& out) {
  const Slot& slot = head.slot;
  Word score = 0;
  Beat earlier = 0;  // the part before this one
  Cornered now;
ops:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = in.read();
    const Op& op = now.op;
    if (op.kind == SCORES) score = word_of(now.words, op.lane);
    const bool passes = ap_int<32>(score) > slot.score_threshold && score != FLOAT_NAN;
    const bool box_ends = op.kind == BOX && (BOX_BEATS == 1 || op.part);

    const Beat x = BOX_BEATS == 2 && slot.sparse ? earlier : now.words;
    earlier = now.words;
    if (slot.sparse ? passes && box_ends : op.kind != LAST_OP) {
      const Location& at = op.at;
      out.write({false, head.number, at.image, at.anchor, at.cell_id, at.class_id, score,
                 {word_of(x, 0), word_of(x, 1), word_of(now.words, 2), word_of(now.words, 3)}});
    }
  } while (now.op.kind != LAST_OP);
  out.write(end_marker(0));
}

}  // namespace yb
