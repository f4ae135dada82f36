// Makes an op's lanes float32: a score as it is, and a centre and a size into two edges of a box.
`default_nettype none

module yolo_box_corner
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter  int BUS_BITS = 128,
    localparam int LANES = BUS_BITS / 32
) (
    input wire        clk,
    input wire        rst,
    input wire        advance,
    input wire slot_t slot,

    input wire                     in_valid,
    input wire op_t                in_op,
    input wire power_t [LANES-1:0] in_power,

    output logic [7:0] image_index,
    input wire [1:0][15:0] image_size,  // width and height, one step after `image_index`

    output logic                   valid,
    output op_t                    op,
    output logic [LANES-1:0][31:0] words
);
  localparam int TO_AXIS = 6;
  localparam int AXIS_STEPS = FLOAT_STEPS + 10;

  wire unused = &{1'b0, slot};

  // Steps 1 to 4: the cell's row and column. A record's cell is anywhere, so no counter can tell.
  logic [11:0] quotient_q, row_q, row_2_q, row_3_q, row_start_q, cell_id, col_q;
  logic [6:1] part_q;

  yb_delay #(12, 3) cell_until_row (
      .in (in_op.cell_id[11:0]),
      .out(cell_id),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      quotient_q <= 12'(45'(in_op.cell_id) * 45'(slot.row_gain) >> 28);
      row_q <= quotient_q;  // the product spans two DSPs
      {row_start_q, row_2_q} <= {12'(row_q * slot.cols), row_q};
      {col_q, row_3_q} <= {cell_id - row_start_q, row_2_q};
      part_q <= {part_q[5:1], in_op.part};
    end
  end

  power_t [LANES-1:0] power;
  logic [LANES-1:0][31:0] edges, scores, late_scores;
  logic late_valid;
  op_t late_op;

  yb_delay #($bits(power), TO_AXIS) power_until_axis (
      .in (in_power),
      .out(power),
      .*
  );
  yb_delay #(8, TO_AXIS + 4) image_until_side (
      .in (in_op.image),
      .out(image_index),
      .*
  );

  for (genvar i = 0; i < LANES / 2; i++) begin : g_axis
    // On a 64-bit bus the one axis unit takes x and y in turn.
    wire index_is_y = LANES == 2 ? part_q[4] : i == 1;
    logic origin_is_y, side_is_y;
    logic [11:0] index_q;
    logic [31:0] step_q;
    logic [POSITION_FRACTION:0] product_q, position_q;
    logic signed [26:0] origin_q;

    yb_delay #(1, 1) until_origin (
        .in (LANES == 2 ? part_q[6] : i == 1),
        .out(origin_is_y),
        .*
    );
    yb_delay #(1, 4) until_side (
        .in (origin_is_y),
        .out(side_is_y),
        .*
    );

    // Steps 5 to 8: where the centre lies when its sigmoid is 0.
    always_ff @(posedge clk) begin
      if (advance) begin
        index_q <= index_is_y ? row_3_q + slot.first_row : col_q + slot.first_col;
        step_q <= index_is_y ? slot.step_y : slot.step_x;
        product_q <= 24'(44'(index_q) * 44'(step_q) >> 32 - POSITION_FRACTION);
        position_q <= product_q;  // the product spans two DSPs
        origin_q <= (origin_is_y ? 27'(slot.origin_y) : 27'(slot.origin_x)) + 27'(position_q);
      end
    end

    yolo_box_axis axis (
        .clip(slot.clip),
        .offset(power[2*i]),
        .half(power[2*i+1]),
        .origin(origin_q),
        .side(image_size[side_is_y]),
        .low(edges[2*i]),
        .high(edges[2*i+1]),
        .*
    );
  end

  always_comb begin
    for (int i = 0; i < LANES; i++) begin
      if (power[i].nan) scores[i] = FLOAT_NAN;
      else if (power[i].exponent < -126) scores[i] = '0;
      else scores[i] = {1'b0, power[i].exponent[7:0] + 8'd127, power[i].fraction, 3'b0};
    end
  end

  yb_delay #(BUS_BITS, AXIS_STEPS) scores_past_axis (
      .in (scores),
      .out(late_scores),
      .*
  );
  yb_pipe #($bits(op_t), TO_AXIS + AXIS_STEPS) past (
      .in(in_op),
      .out_valid(late_valid),
      .out(late_op),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      {valid, op} <= {late_valid, late_op};
      for (int i = 0; i < LANES; i++) begin
        words[i] <= !late_op.live[i] ? '0 : late_op.kind == BOX ? edges[i] : late_scores[i];
      end
    end
    if (rst) valid <= 1'b0;
  end
endmodule

`default_nettype wire
