// What the stages of yolo_box hand each other. hls/yolo_box/yolo_box_types.hpp has the same types.
package yolo_box_pkg;
  import yolo_box_interface_pkg::*;

  localparam int LOGIT_STEPS = 5;  // latency of yolo_box_logit
  localparam int COST_STEPS = 4;  // of yolo_box_sigmoid_cost
  localparam int FLOAT_STEPS = 4;  // of yolo_box_to_float

  localparam logic [31:0] FLOAT_NAN = 32'h7fc00000;

  // -log2 of a probability, or a logit times log2(e): 0 to 256, LOG_FRACTION fraction bits.
  typedef logic [LOG_BITS-1:0] cost_t;
  // A sum of logarithms, -1024 to 1024.
  typedef logic signed [LOG_BITS+2:0] log_t;
  // The least class key that may pass, -128 to 128.
  typedef logic signed [8:0] cutoff_t;

  typedef struct packed {
    logic  negative;
    logic  nan;
    cost_t magnitude;
  } logit_t;

  typedef struct packed {
    logic  live;
    logic  nan;
    cost_t cost;
  } confidence_t;

  // 2^exponent * (1 + fraction)
  typedef struct packed {
    logic nan;
    logic signed [10:0] exponent;
    logic [MANTISSA_FRACTION-1:0] fraction;
  } power_t;

  typedef enum logic [2:0] {
    IOU,         // one IoU logit
    FIELDS,      // up to a beat of tx, ty, tw or th
    OBJECTNESS,  // one objectness logit; when interleaved, also the cell's first classes
    CLASSES,     // up to a beat of class logits
    LAST_STEP    // no data: the head has ended
  } step_e;

  // A piece of the tensor, and where its first element lies.
  typedef struct packed {
    step_e kind;
    logic [1:0] field;
    logic [7:0] image;
    logic [5:0] anchor;
    logic [15:0] cell_id;
    logic [11:0] class_id;
  } step_t;

  typedef enum logic [1:0] {
    SCORES,  // a class logit in each lane
    BOX,     // a centre and a size logit in each pair of lanes
    LAST_OP
  } op_e;

  // The work behind one output beat. On a 64-bit bus a box, or a record's head, takes two parts.
  typedef struct packed {
    op_e kind;
    logic part;
    logic [3:0] live;  // lanes that do not give 0
    logic [1:0] lane;  // the lane that a record takes its score from
    logic [7:0] image;
    logic [5:0] anchor;
    logic [15:0] cell_id;
    logic [11:0] class_id;
  } op_t;

  // A score that has passed its threshold, with its box. In a dense job, `box` carries output beats.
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
endpackage
