// Marks the cells in a beat of an NCHW objectness plane that must be weighed: the live ones if
// `slot.sift`, and else all. The IoU planes wait here, and each beat leaves with its IoU logits.
`default_nettype none

module yolo_box_mark
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire        clk,
    input wire        rst,
    input wire        advance,
    input wire slot_t slot,

    input  wire           in_valid,
    input  wire aligned_t in,
    output logic          out_valid,
    output marked_t       out
);
  localparam int LANES = BUS_BITS / 32;
  localparam int DEPTH = PLANE_CELLS / LANES;

  wire is_iou = in_valid && !slot.interleaved && in.step.kind == IOU;
  wire is_objectness = in_valid && !slot.interleaved && in.step.kind == OBJECTNESS;
  wire mask_t wanted = slot.sift ? live_elements(in.data, LANES, slot) : '1;

  // The beats of IoU logits are needed in the order that they came.
  logic [$clog2(DEPTH)-1:0] write_q, read_q;
  logic [BUS_BITS-1:0] ious;
  logic [4*LANES-1:0] marks_q;
  aligned_t late;

  yb_ram #(.DEPTH(DEPTH), .LANE_BITS(BUS_BITS)) planes (
      .clk,
      .write(advance && is_iou), .write_index(write_q), .write_data(in.data[LANES-1:0]),
      .read(advance), .read_index(read_q), .read_data(ious)
  );
  yb_pipe #(.WIDTH($bits(aligned_t)), .STEPS(1)) past (
      .clk, .rst, .advance, .in_valid(in_valid && !is_iou), .in, .out_valid, .out(late)
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      marks_q <= is_objectness ? (4 * LANES)'(wanted & ~(mask_t'('1) << in.count)) : '0;
      if (is_iou) write_q <= write_q + 1'b1;
      if (is_objectness && slot.iou_aware) read_q <= read_q + 1'b1;
    end
    if (rst) {write_q, read_q} <= '0;
  end

  assign out = '{aligned: late, marks: mask_t'(marks_q), ious: beat_t'(ious)};
endmodule

`default_nettype wire
