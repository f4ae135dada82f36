// Compares a whole beat of class logits with their cells' cut-offs. `mask` marks those that need a
// score: all of them, unless `slot.sift`. `ops` counts the output beats that follow from
// the step. Classes that need none go no further.
`default_nettype none

module yolo_box_sift
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire        clk,
    input wire        rst,
    input wire        advance,
    input wire slot_t slot,

    input wire                in_valid,
    input wire step_t         in_step,
    input wire [         4:0] in_count,
    input wire [        31:0] in_fields,
    input wire [BUS_BITS-1:0] in_data,
    input wire confidence_t   in_confidence,
    input wire cutoff_t       in_cutoff,

    output logic                         valid,
    output step_t                        step,
    output logic        [BUS_BITS/8-1:0] mask,
    output logic        [           6:0] ops,
    output logic        [          31:0] fields,
    output logic        [  BUS_BITS-1:0] data,
    output confidence_t                  confidence
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int LANES = BUS_BITS / 32;
  localparam int OFFSET_BITS = $clog2(BYTES);

  wire unused = &{1'b0, slot};

  // A float32 in whole eighths, saturated to a byte. `upper` is its upper half.
  function automatic logic [7:0] float_key(logic [15:0] upper);
    logic [6:0] eighths;
    if (upper[14:7] > 130) eighths = '1;
    else if (upper[14:7] < 124) eighths = '0;
    else eighths = 7'({1'b1, upper[6:0]} >> 3'(8'd131 - upper[14:7]));
    return {upper[15], eighths ^ {7{upper[15]}}};
  endfunction

  cutoff_t [BYTES-1:0] stored;
  wire stores = advance && in_valid && in_step.kind == OBJECTNESS;
  wire [$clog2(PLANE_CELLS)-1:0] cell_id = in_step.cell_id[$clog2(PLANE_CELLS)-1:0];

  yb_ram #(PLANE_CELLS / BYTES, BYTES, $bits(cutoff_t)) plane (
      .clk,
      .write(BYTES'(stores) << cell_id[OFFSET_BITS-1:0]),
      .write_index(cell_id[$clog2(PLANE_CELLS)-1:OFFSET_BITS]),
      .write_data({BYTES{in_cutoff}}),
      .read(advance),
      .read_index(cell_id[$clog2(PLANE_CELLS)-1:OFFSET_BITS]),
      .read_data(stored)
  );

  logic [BYTES-1:0][7:0] keys_q, keys_2_q;
  logic [BYTES-1:0] present_q, present_2_q, passed_q;
  logic [1:0] quarter_q;  // a beat of float32 covers a quarter of a word of cut-offs
  cutoff_t cutoff_q;
  cutoff_t [BYTES-1:0] cutoffs_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      keys_q <= in_data;
      for (int i = 0; i < LANES; i++) if (!slot.int8) keys_q[i] <= float_key(in_data[32*i+16+:16]);
      present_q <= in_step.kind == FIELDS ? '0 : ~({BYTES{1'b1}} << in_count);
      quarter_q <= cell_id[OFFSET_BITS-1-:2];
      cutoff_q <= in_cutoff;

      {keys_2_q, present_2_q} <= {keys_q, present_q};
      cutoffs_q <= stored;
      cutoffs_q[LANES-1:0] <= stored[LANES*quarter_q+:LANES];
      if (slot.interleaved) cutoffs_q <= {BYTES{cutoff_q}};

      for (int i = 0; i < BYTES; i++) begin
        passed_q[i] <= present_2_q[i]
            && (!slot.sift || cutoff_t'(signed'(keys_2_q[i])) >= signed'(cutoffs_q[i]));
      end
    end
  end

  // Dense scores leave a lane at a time, and a record is twice the size of a box.
  localparam int BOX_BEATS = 4 / LANES;
  logic counted;
  step_t counted_step;
  logic [3:0][2:0] sums_q;
  logic [4:0] total_q;

  wire [BYTES-1:0] leaders = slot.sparse ? passed_q : passed_q & {4{LANES'(1)}};

  always_ff @(posedge clk) begin
    if (advance) begin
      for (int i = 0; i < 4; i++) sums_q[i] <= 3'($countones(leaders[LANES*i+:LANES]));
      total_q <= 5'(sums_q[0]) + 5'(sums_q[1]) + 5'(sums_q[2]) + 5'(sums_q[3]);

      step <= counted_step;
      valid <= counted && (counted_step.kind != CLASSES || total_q != '0);
      if (slot.sparse) ops <= 7'(total_q) * 7'(2 * BOX_BEATS);
      else ops <= 7'(total_q) + (counted_step.kind == OBJECTNESS ? 7'(BOX_BEATS) : '0);
    end
    if (rst) valid <= 1'b0;
  end

  yb_pipe #($bits(step_t), 5) until_counted (
      .in_valid(in_valid && in_step.kind != IOU),
      .in(in_step),
      .out_valid(counted),
      .out(counted_step),
      .*
  );
  yb_delay #(BYTES, 3) mask_past (
      .in (passed_q),
      .out(mask),
      .*
  );
  yb_delay #(32 + BUS_BITS + $bits(confidence_t), 6) past (
      .in ({in_fields, in_data, in_confidence}),
      .out({fields, data, confidence}),
      .*
  );
endmodule

`default_nettype wire
