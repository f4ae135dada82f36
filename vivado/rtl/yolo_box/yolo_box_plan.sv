// Walks a head in memory order and names one step a clock. It sees no data. `count` is the number
// of box fields or class logits in the step; an IoU or objectness logit comes on top.
`default_nettype none

module yolo_box_plan
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire        clk,
    input wire        rst,
    input wire slot_t slot,
    input wire        head_start,

    output logic     out_valid,
    input  wire      out_ready,
    output planned_t out
);
  localparam int LANES = BUS_BITS / 32;

  wire unused = &{1'b0, slot};

  step_t step;
  logic advance, clear, has_classes_q;
  logic [LAST_STEP:IOU] in_q, in_d;  // one bit for each kind of step; all are 0 between heads
  logic [15:0] beat_cell, plane_cell, grid_cell;
  logic beats_end, cells_end, grid_ends, last_field, last_class, last_anchor, last_image;

  // A beat-wide counter skips these low bits, which count the elements of a beat.
  wire [3:0] beat = slot.int8 ? 4'(4 * LANES - 1) : 4'(LANES - 1);

  // These are kept, or synthesis folds them into longer chains to save a few LUTs.
  (* keep *) wire iou_ends = in_q[IOU] && cells_end && last_anchor;
  (* keep *) wire fields_end = in_q[FIELDS] && beats_end && last_field;
  (* keep *) wire classes_end = has_classes_q && beats_end && last_class;

  wire next_anchor = in_q[IOU] && cells_end || classes_end && (grid_ends || slot.anchors_inner);
  wire next_image = classes_end && grid_ends && last_anchor;

  // A plane of box fields or classes is walked a beat at a time, and other planes a cell at a time.
  // Interleaved cells are counted outside their channels. A counter out of use is always `last`.
  wire [15:0] plane_limit = slot.interleaved ? '0 : slot.last_cell;

  yolo_box_counter #(.WIDTH(16)) beats (
      .clk, .clear, .tick(advance && (in_q[FIELDS] || in_q[CLASSES])),
      .limit(plane_limit), .skip(16'(beat)),
      .value(beat_cell), .last(beats_end)
  );
  yolo_box_counter #(.WIDTH(16)) plane_cells (
      .clk, .clear, .tick(advance && (in_q[IOU] || in_q[OBJECTNESS])),
      .limit(plane_limit), .skip('0),
      .value(plane_cell), .last(cells_end)
  );
  yolo_box_counter #(.WIDTH(16)) grid_cells (
      .clk, .clear, .tick(advance && classes_end && (last_anchor || !slot.anchors_inner)),
      .limit(slot.interleaved ? slot.last_cell : '0), .skip('0),
      .value(grid_cell), .last(grid_ends)
  );
  yolo_box_counter #(.WIDTH(2)) fields (
      .clk, .clear, .tick(advance && in_q[FIELDS] && beats_end),
      .limit('1), .skip(slot.interleaved ? 2'(LANES - 1) : '0),
      .value(step.field), .last(last_field)
  );
  yolo_box_counter #(.WIDTH(12)) classes (
      .clk, .clear, .tick(advance && has_classes_q && beats_end),
      .limit(slot.last_class), .skip(slot.interleaved ? 12'(beat) : '0),
      .value(step.at.class_id), .last(last_class)
  );
  yolo_box_counter #(.WIDTH(6)) anchors (
      .clk, .clear, .tick(advance && next_anchor),
      .limit(slot.last_anchor), .skip('0),
      .value(step.at.anchor), .last(last_anchor)
  );
  yolo_box_counter #(.WIDTH(8)) images (
      .clk, .clear, .tick(advance && next_image),
      .limit(slot.last_image), .skip('0),
      .value(step.at.image), .last(last_image)
  );

  assign step.at.cell_id = beat_cell | plane_cell | grid_cell;  // the idle counters are 0
  assign step.kind = in_q[FIELDS] ? FIELDS : in_q[OBJECTNESS] ? OBJECTNESS
      : in_q[CLASSES] ? CLASSES : in_q[LAST_STEP] ? LAST_STEP : IOU;

  // An interleaved int8 cell's box fields ride along with its objectness.
  wire no_fields = slot.interleaved && slot.int8;
  (* keep *) wire head_ends = grid_ends && last_anchor && last_image;
  wire opens_iou = slot.iou_aware && (clear || classes_end && last_anchor && !head_ends);
  wire opens_cell = iou_ends || clear && !slot.iou_aware
      || classes_end && !head_ends && !(slot.iou_aware && last_anchor);

  always_comb begin
    in_d[IOU] = opens_iou || in_q[IOU] && !iou_ends;
    in_d[FIELDS] = opens_cell && !no_fields || in_q[FIELDS] && !fields_end;
    in_d[OBJECTNESS] = opens_cell && no_fields || fields_end || in_q[OBJECTNESS] && !cells_end;
    in_d[CLASSES] = (in_q[CLASSES] || in_q[OBJECTNESS] && cells_end) && !classes_end;
    in_d[LAST_STEP] = classes_end && head_ends;
  end

  wire partial = slot.interleaved ? has_classes_q && last_class : beats_end;
  wire [3:0] last_element = slot.interleaved ? slot.last_class[3:0] : slot.last_cell[3:0];
  logic [4:0] partial_count_q;

  wire [4:0] count = !has_classes_q && !in_q[FIELDS] ? '0
      : partial ? partial_count_q : slot.int8 ? 5'(4 * LANES) : 5'(LANES);

  yb_skid #(.WIDTH($bits(planned_t))) named (
      .clk, .rst, .in_valid(in_q != '0), .in_ready(advance), .in(planned_t'{step, count}),
      .out_valid, .out_ready, .out
  );

  always_ff @(posedge clk) begin
    clear <= head_start;
    partial_count_q <= {1'b0, last_element & beat} + 1'b1;
    if (advance || clear) begin
      in_q <= in_d;
      has_classes_q <= in_d[CLASSES] || in_d[OBJECTNESS] && slot.interleaved;
    end
    if (rst) {clear, in_q, has_classes_q} <= '0;
  end
endmodule

`default_nettype wire
