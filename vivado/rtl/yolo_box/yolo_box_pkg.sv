// What the stages of yolo_box hand each other. yolo_box_types.hpp has the same types.
//
// A package has no parameters, so these structs are sized for a 128-bit bus. On a 64-bit bus the
// upper half of each beat, mask and array of lanes is unused, and synthesis removes it.
package yolo_box_pkg;
  import yolo_box_interface_pkg::*;

  // The latencies of the modules that more than one other module must wait for.
  localparam int LOGIT_STEPS = 5;
  localparam int COST_STEPS = 4;
  localparam int EXP2_STEPS = 4;
  localparam int FLOAT_STEPS = 4;
  localparam int SETTLE_STEPS = 4;  // yolo_box_scout, from a slot to the settings that it derives
  localparam int TERM_STEPS = LOGIT_STEPS + COST_STEPS + 3;  // yolo_box_weigh, up to a term
  localparam int CONFIDENCE_STEPS = TERM_STEPS + 3;  // up to a confidence
  localparam int WEIGH_STEPS = CONFIDENCE_STEPS + 5;  // up to a cut-off
  localparam int AXIS_TO_ORIGIN = 2;  // yolo_box_axis, until it takes `origin`
  localparam int AXIS_TO_SIDE = 5;  // until it takes `side`
  localparam int AXIS_TO_PIXELS = AXIS_TO_SIDE + 3;  // until it has multiplied by that
  localparam int AXIS_STEPS = AXIS_TO_PIXELS + FLOAT_STEPS + 2;

  localparam int MOST_LANES = 4;  // a lane is one float32 of a beat
  localparam int LEAD_BYTES = 5;  // an int8 cell's four box fields and its objectness
  localparam int UNIT_BITS = $clog2(UNIT_BEATS * 4 * MOST_LANES);
  localparam logic [31:0] FLOAT_NAN = 32'h7fc00000;

  typedef logic [MOST_LANES-1:0][31:0] beat_t;
  typedef logic [4*MOST_LANES-1:0] mask_t;
  typedef logic [$clog2(INPUT_DEPTH)-1:0] stride_t;  // a number of beats in the input FIFO

  // -log2 of a probability, or a logit times log2(e): 0 to 256, with LOG_FRACTION fraction bits.
  typedef logic [LOG_BITS-1:0] cost_t;
  // A sum of logarithms: -1024 to 1024.
  typedef logic signed [LOG_BITS+2:0] log_t;
  // A position in image sides: -8 to 8.
  typedef logic signed [POSITION_FRACTION+3:0] position_t;
  // The least class key that may pass: -128 to 128.
  typedef logic signed [8:0] cutoff_t;

  // An element times log2(e), in sign and magnitude.
  typedef struct packed {
    logic  negative;
    logic  nan;
    cost_t magnitude;
  } logit_t;

  // A cell's objectness, weighted with its IoU. A cell that is not live gives zeros.
  typedef struct packed {
    logic  live;
    logic  nan;
    cost_t cost;
  } confidence_t;

  // The number 2^exponent * (1 + fraction).
  typedef struct packed {
    logic nan;
    logic signed [10:0] exponent;
    logic [MANTISSA_FRACTION-1:0] fraction;
  } power_t;

  // Where an element lies in its head.
  typedef struct packed {
    logic [7:0]  image;
    logic [5:0]  anchor;
    logic [15:0] cell_id;
    logic [11:0] class_id;
  } location_t;

  typedef enum logic [2:0] {
    IOU,         // one IoU logit; up to a beat of them from an NCHW plane, until `retain`
    FIELDS,      // up to a beat of tx, ty, tw or th
    OBJECTNESS,  // the same for objectness; when interleaved, also the cell's first classes
    CLASSES,     // up to a beat of class logits
    LAST_STEP    // no data: the head has ended
  } step_e;

  // A step is the piece of a tensor that the front half takes in one clock.
  typedef struct packed {
    step_e kind;
    logic [1:0] field;
    location_t at;  // of its first element
  } step_t;

  typedef enum logic [1:0] {
    SCORES,  // a class logit in each lane
    BOX,     // a centre and a size logit in each pair of lanes
    LAST_OP  // no data: the head has ended
  } op_e;

  // An op is the work behind one output beat. On a 64-bit bus, 16 bytes of output take two parts.
  typedef struct packed {
    op_e kind;
    logic part;
    logic [MOST_LANES-1:0] live;  // the lanes that do not give 0
    logic [1:0] lane;  // the lane that a record takes its score from
    location_t at;
  } op_t;

  // A unit is what an interleaved head may skip in one step: a cell, or all cells of a position.
  typedef struct packed {
    logic scouted;  // the head's units are looked at, and the dead ones skipped
    logic by_position;
    logic [UNIT_BITS-1:0] elements;
  } unit_t;

  typedef struct packed {
    step_t step;
    logic [4:0] count;  // of its elements, but for an interleaved IoU or objectness logit
    logic skips;  // it passes over a whole unit instead
  } planned_t;

  typedef struct packed {
    step_t step;
    logic [4:0] count;
    logic [LEAD_BYTES-1:0][7:0] lead;  // the bytes before the data, up to an IoU or objectness
    beat_t data;
  } aligned_t;

  typedef struct packed {
    step_t step;
    logic begins_plane;  // its first cell is cell 0
    logic closes;  // it has the last class
    mask_t present;  // the class logits, or the cells of an objectness plane, that matter
    mask_t allowed;  // the class logits that reach their keys in `class_cutoffs`
    logic [LEAD_BYTES-1:0][7:0] lead;
    beat_t data;
  } filtered_t;

  typedef struct packed {
    filtered_t filtered;
    logic splits;  // each cell that is present needs a step of its own
    beat_t ious;  // of the cells of an objectness plane
    mask_t improves;  // the cells whose best class is the step's own
    logic [4*MOST_LANES-1:0][11:0] class_ids;  // the best classes of the others, by cell_id
  } retained_t;

  typedef struct packed {
    step_t step;
    mask_t present;
    logic [3:0][7:0] fields;  // an interleaved int8 cell's tx, ty, tw and th
    beat_t data;
    confidence_t confidence;  // of the latest cell
    cutoff_t cutoff;
  } weighed_t;

  typedef struct packed {
    step_t step;
    mask_t mask;  // the class logits that need a score
    logic [6:0] ops;  // that follow from the step
    logic [3:0][7:0] fields;
    beat_t data;
    confidence_t confidence;
  } sifted_t;

  // An op, or a step that has no op and only leaves its data in the plane buffers.
  typedef struct packed {
    op_t op;
    logic has_op;
    logic stores_fields;
    logic stores_confidence;
    logic [1:0] field;
    logic [1:0] quarter;  // of the step's elements, which holds the op's lanes
    mask_t mask;
    logic [3:0][7:0] fields;
    beat_t data;
    confidence_t confidence;
  } issued_t;

  // An op with all that is known of its cells. `op.live` marks the lanes that hold a class logit.
  typedef struct packed {
    op_t op;
    logic [3:0][31:0] box;  // tx, ty, tw and th
    logic [1:0] box_byte;  // the byte of those words that an int8 cell has
    beat_t classes;
    confidence_t [MOST_LANES-1:0] confidences;
  } recalled_t;

  typedef struct packed {
    op_t op;
    beat_t raw;
    log_t [MOST_LANES-1:0] addend;
    logic [MOST_LANES-1:0] nan;
  } filled_t;

  typedef struct packed {
    op_t op;
    power_t [MOST_LANES-1:0] power;
    logic [MOST_LANES/2-1:0] backward;  // for each pair of lanes: the centre lies before its origin
  } activated_t;

  typedef struct packed {
    op_t   op;
    beat_t words;
  } cornered_t;

  // A score that has passed its threshold, with its box. In a dense job, `box` carries its beats.
  typedef struct packed {
    logic last;  // this is an end marker, and `score` holds status flags
    logic [3:0] head;
    logic [7:0] image;
    logic [5:0] anchor;
    logic [15:0] cell_id;
    logic [11:0] class_id;
    logic [31:0] score;  // float32
    logic [3:0][31:0] box;  // float32: x0, x1, y0, y1
  } candidate_t;

  // A uint8 is read as the int8 that is 128 less. The host lowers the zero point to match.
  function automatic logic signed [7:0] signed_byte(logic [7:0] raw, logic uint8);
    return {raw[7] ^ uint8, raw[6:0]};
  endfunction

  // Compares two signed numbers of `bits` bits. As gates, that takes fewer LUTs than a carry chain.
  function automatic logic at_least(logic [15:0] value, logic [15:0] least, int bits);
    logic holds = 1'b1;
    for (int i = 0; i < bits; i++) if (value[i] != least[i]) holds = value[i] != (i == bits - 1);
    return holds;
  endfunction

  // Says whether an unsigned key reaches its byte of `class_cutoffs`.
  function automatic logic reaches(logic [7:0] key, logic [7:0] cutoff);
    return at_least(16'(key), 16'(cutoff), 9) && cutoff != 8'(CLOSED);
  endfunction

  // Returns a float32 in whole eighths, saturated to a byte. `upper` is its upper half.
  function automatic logic [7:0] float_key(logic [15:0] upper);
    logic [6:0] eighths;
    if (upper[14:7] > 130) eighths = '1;
    else if (upper[14:7] < 124) eighths = '0;
    else eighths = 7'({1'b1, upper[6:0]} >> 3'(8'd131 - upper[14:7]));
    return {upper[15], eighths ^ {7{upper[15]}}};
  endfunction

  // With this sign, a float32 keeps its score, both zeros are equal, and a NaN is below all else.
  function automatic logic ranking_sign(logic [31:0] raw);
    return raw[22:0] != '0 ? raw[31] || raw[30:23] == '1 : raw[31] && raw[30:23] != '0;
  endfunction

  // Says whether one number in sign and magnitude is above another.
  function automatic logic outranks(logic [31:0] ours, logic [31:0] theirs);
    return ours[31] != theirs[31] ? theirs[31]
        : ({ours[30:0], ours[31]} > {theirs[30:0], 1'b0}) != ours[31];
  endfunction

  // Returns the elements that, as objectness logits, may be those of live cells. A float32 is
  // compared by its upper half alone.
  // verilator lint_off UNUSEDSIGNAL
  function automatic mask_t live_elements(beat_t data, int lanes, slot_t slot);
    // verilator lint_on UNUSEDSIGNAL
    mask_t bytes = '0, floats = '0;
    for (int i = 0; i < 4 * lanes; i++) begin
      bytes[i] = at_least(
          16'(signed_byte(data[i/4][8*(i%4)+:8], slot.uint8)), 16'(slot.objectness_cutoff), 9
      );
    end
    for (int i = 0; i < lanes; i++) begin
      floats[i] = at_least(
          data[i][31:16] ^ {1'b0, {15{data[i][31]}}}, slot.objectness_cutoff[31:16], 16
      );
    end
    return slot.int8 ? bytes : floats;
  endfunction
endpackage
