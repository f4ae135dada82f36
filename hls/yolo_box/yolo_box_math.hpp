// The arithmetic of yolo_box, function for function as driver/yolobox/golden/arithmetic.py has it.
// A raw element is a float32, or has an int8 or a uint8 in its low byte.
#pragma once

#include "yolo_box_types.hpp"

namespace yb {

constexpr unsigned FLOAT_NAN = 0x7fc00000;
constexpr unsigned FLOAT_INFINITY = 0x7f800000;

inline int clamp(int value, int low, int high) {
#pragma HLS INLINE
  return value < low ? low : value > high ? high : value;
}

// Returns a byte's signed distance from the zero point.
inline ap_int<9> byte_steps(Word raw, const Slot& slot) {
#pragma HLS INLINE
  return signed_byte(raw, slot.uint8) - slot.zero_point;
}

inline ap_uint<8> magnitude_of(ap_int<9> steps) {
#pragma HLS INLINE
  return steps < 0 ? int(-steps) : int(steps);
}

// Returns an integer in the order of the elements.
inline ap_int<32> rank_of(Word raw, const Slot& slot) {
#pragma HLS INLINE
  const ap_int<32> ordered = raw ^ Word(raw[31] ? 0x7fffffff : 0);
  return slot.int8 ? ap_int<32>(signed_byte(raw, slot.uint8)) : ordered;
}

inline Logit to_logit(Word raw, const Slot& slot) {
#pragma HLS INLINE
  const ap_int<9> steps = byte_steps(raw, slot);
  const ap_uint<24> size = magnitude_of(steps);
  const ap_uint<24> mantissa = slot.int8 ? size << 16 : ap_uint<24>(raw | 0x800000);
  const int exponent = slot.int8 ? 0 : int(raw.range(30, 23));
  const ap_uint<33> product = mantissa * slot.gain >> PRODUCT_SHIFT;
  const ap_uint<33> scaled = product >> ap_uint<6>(clamp(slot.gain_shift - exponent, 0, 63));
  return {slot.int8 ? steps < 0 : bool(raw[31]),
          !slot.int8 && ap_uint<31>(raw) > FLOAT_INFINITY,
          scaled >> LOG_BITS != 0 ? Cost(-1) : Cost(scaled)};
}

// -log2(sigmoid) = max(-z, 0) + log2(1 + 2^-|z|)
inline Cost sigmoid_cost(const Logit& logit) {
#pragma HLS INLINE
  const Cost z = logit.magnitude;
  using Softplus = ap_uint<LOG_FRACTION + 1>;
  const Word piece = SOFTPLUS[ap_uint<SOFTPLUS_END - SOFTPLUS_SHIFT>(z >> SOFTPLUS_SHIFT)];
  const ap_uint<SOFTPLUS_SLOPE_BITS> slope = piece >> Softplus::width;
  const Softplus fall = slope * ap_uint<SOFTPLUS_SHIFT>(z) >> SOFTPLUS_SHIFT;
  const Softplus softplus = Softplus(piece) - fall;
  return (logit.negative ? z : Cost(0)) + (z >> SOFTPLUS_END != 0 ? Softplus(0) : softplus);
}

inline Power exp2(Log log, bool nan) {
#pragma HLS INLINE
  using Slope = ap_uint<EXP2_SLOPE_BITS>;
  const ap_uint<EXP2_SLOPE_BITS + MANTISSA_FRACTION> piece =
      EXP2[ap_uint<LOG_FRACTION - EXP2_SHIFT>(log >> EXP2_SHIFT)];
  const Slope rise = Slope(piece >> MANTISSA_FRACTION) * ap_uint<EXP2_SHIFT>(log) >> EXP2_SHIFT;
  return {nan, log >> LOG_FRACTION, ap_uint<MANTISSA_FRACTION>(piece) + rise};
}

// A cost times its weight. With no weight, not even a NaN or a zero counts.
struct Term {
  bool nan;
  Cost cost;
};

inline Term weighted_cost(Word raw, ap_uint<24> weight, const Slot& slot) {
#pragma HLS INLINE
  const Logit logit = to_logit(raw, slot);
  const Cost cost = sigmoid_cost(logit);
  const bool zero = cost >= COST_OF_ZERO && weight != 0;
  return {logit.nan && weight != 0,
          zero ? Cost(COST_OF_ZERO) : Cost(ap_uint<24>(cost) * weight >> WEIGHT_FRACTION)};
}

inline Confidence confidence(Word objectness, Term own, Term iou, const Slot& slot) {
#pragma HLS INLINE
  const ap_uint<LOG_BITS + 1> sum = own.cost + iou.cost;
  const Cost cost = sum > COST_OF_ZERO ? Cost(COST_OF_ZERO) : Cost(sum);
  const ap_int<32> key = rank_of(objectness, slot);
  const bool nan = own.nan || iou.nan;
  return {nan || (key >= slot.objectness_cutoff && cost < slot.confidence_limit), nan, cost};
}

// Returns the elements that, as objectness logits, may be those of live cells. A float32 is
// compared by its upper half alone.
inline Keep live_elements(Beat data, const Slot& slot) {
#pragma HLS INLINE
  Keep live = 0;
elements:
  for (int i = 0; i < BYTES; i++) {
#pragma HLS UNROLL
    const ap_int<16> upper = word_of(data, i) >> 16;
    const ap_int<16> key = upper ^ (upper < 0 ? 0x7fff : 0);
    const ap_int<8> byte = signed_byte(byte_of(data, i), slot.uint8);
    live[i] = slot.int8 ? byte >= ap_int<9>(slot.objectness_cutoff)
                        : i < LANES && key >= ap_int<16>(slot.objectness_cutoff >> 16);
  }
  return live;
}

// The slack is the cost that the score threshold leaves for a class. Inverting the sigmoid there
// gives a lower bound of the logit, with BOUND_FRACTION fraction bits, and so the cut-off.
inline Cutoff class_cutoff(const Confidence& conf, const Slot& slot) {
#pragma HLS INLINE
  const Cost slack = slot.score_limit - conf.cost;
  const ap_uint<CUTOFF_END - CUTOFF_SHIFT> piece = slack >> CUTOFF_SHIFT;
  const ap_uint<8> bend = slack >> CUTOFF_END != 0 ? 0 : CUTOFF[piece];
  const ap_int<15> bound = bend - (slack >> (LOG_FRACTION - BOUND_FRACTION)) - 1;
  const int offset = slot.int8 ? int(slot.zero_point) : -1;  // a float's key is up to 1 low
  const ap_int<23> cutoff = ((bound * slot.cutoff_gain + KEY_ROUNDING) >> KEY_SHIFT) + offset;
  const bool open = conf.live && !conf.nan && conf.cost <= slot.score_limit;
  return open ? clamp(cutoff, -128, 128) : 128;
}

// Returns a float32 in whole eighths, saturated to a byte.
inline ap_int<8> class_key(Word raw) {
#pragma HLS INLINE
  const ap_uint<8> mantissa = raw >> 16 | 128;
  const ap_uint<8> eighths = mantissa >> ap_uint<4>(clamp(131 - int(raw.range(30, 23)), 0, 8));
  const int size = clamp(eighths, 0, 127);
  return raw[31] ? ~size : size;
}

// Returns the key that a beat's element is sifted by.
inline ap_int<8> element_key(Beat data, int index, const Slot& slot) {
#pragma HLS INLINE
  return index < LANES && !slot.int8 ? class_key(word_of(data, index))
                                     : signed_byte(byte_of(data, index), slot.uint8);
}

// With this sign, a float32 keeps its score, both zeros are equal, and a NaN is below all else.
inline bool ranking_sign(Word raw) {
#pragma HLS INLINE
  const ap_uint<31> magnitude = raw;
  return magnitude > FLOAT_INFINITY || (raw[31] && magnitude != 0);
}

// Denormals become 0.
inline Word score(const Power& power) {
#pragma HLS INLINE
  const Word bits = Word(power.exponent + 127) << 23 | Word(power.fraction)
                                                           << (23 - MANTISSA_FRACTION);
  return power.nan ? Word(FLOAT_NAN) : power.exponent < -126 ? Word(0) : bits;
}

// Returns where the centre of a cell's box lies when its sigmoid is 0.
inline Position cell_origin(ap_uint<16> cell_id, bool is_y, const Slot& slot) {
#pragma HLS INLINE
  const ap_uint<12> row = cell_id * slot.row_gain >> ROW_GAIN_FRACTION;
  const ap_uint<12> col = cell_id - row * slot.cols;
  const ap_uint<12> index = is_y ? row + slot.first_row : col + slot.first_col;
  const ap_uint<24> position =
      index * (is_y ? slot.step_y : slot.step_x) >> (STEP_FRACTION - POSITION_FRACTION);
  return position + (is_y ? slot.origin_y : slot.origin_x);
}

// Returns the float32 of value * 2^scale, cut towards zero; infinity when it is too large.
inline Word to_float(ap_int<43> value, int scale) {
#pragma HLS INLINE
  ap_uint<42> bits = value < 0 ? ap_uint<42>(-value) : ap_uint<42>(value);
  ap_int<12> exponent = scale + 127 + 41;
normalise:
  for (int power = 5; power >= 0; power--) {
#pragma HLS UNROLL
    if (bits >> (42 - (1 << power)) == 0) {
      bits <<= 1 << power;
      exponent -= 1 << power;
    }
  }
  const Word finite = Word(exponent) << 23 | Word(bits.range(40, 18));
  const Word sign = value < 0 ? 0x80000000u : 0u;
  return value == 0 ? Word(0) : Word(sign | (exponent > 254 ? Word(FLOAT_INFINITY) : finite));
}

struct Edges {
  Word low, high;
};

inline Edges corners(Power offset, bool backward, Power half, Position origin, ap_uint<16> side,
                     const Slot& slot) {
#pragma HLS INLINE
  constexpr int ONE = 1 << MANTISSA_FRACTION, WIDEN = POSITION_FRACTION - MANTISSA_FRACTION;
  const ap_uint<26> reach = ap_uint<26>(offset.fraction | ONE) << (WIDEN + 2);
  const Position distance = reach >> ap_uint<5>(clamp(2 - offset.exponent, 0, 31));
  const Position centre = backward ? origin - distance : origin + distance;

  // A box wider than two images is added in coarser units, which its size allows.
  const int scale = half.exponent < 0 ? 0 : int(half.exponent);
  const Position coarse = centre >> ap_uint<5>(clamp(scale, 0, 31));
  const ap_uint<24> mantissa = ap_uint<24>(half.fraction | ONE) << WIDEN;
  const ap_uint<24> extent = mantissa >> ap_uint<5>(clamp(-half.exponent, 0, 31));
  const Word low = to_float(Position(coarse - extent) * side, scale - POSITION_FRACTION);
  const Word high = to_float(Position(coarse + extent) * side, scale - POSITION_FRACTION);

  const bool nan = offset.nan || half.nan;
  if (!slot.clip) return {nan ? Word(FLOAT_NAN) : low, nan ? Word(FLOAT_NAN) : high};
  // Paddle clips each edge on one side only, and a NaN becomes the border.
  const Word border = to_float(ap_uint<15>(side - 1), 0);
  return {nan || low[31] ? Word(0) : low, nan || (!high[31] && high > border) ? border : high};
}

}  // namespace yb
