// Tests a box's IoU with IOU_LANES others in one clock, on a coarse grid. The first boxes of a pass
// stay in the lanes, and each box meets the lanes that were filled before it.
//
// Overlaps are rounded up and quotas down, so a lane that is no suspect cannot hit the box.
`default_nettype none

module yolo_box_select_screen
  import yolo_box_select_interface_pkg::*, yolo_box_select_pkg::*;
(
    input wire         clk,
    input wire         rst,
    input wire         advance,
    input wire         begin_pass,
    input wire scale_t scale,

    input wire         in_valid,
    input wire shape_t shape,
    input wire [11:0]  group,     // Only boxes of one group can hit.

    output logic   valid,
    output lanes_t suspects
);
  localparam int FINE_BITS = SIDE_BITS + 1 - COARSE_BITS;  // are dropped at a scale of 0

  typedef logic signed [COARSE_BITS-1:0] cell_t;
  typedef logic signed [COARSE_BITS:0] cells_t;
  typedef logic [2*COARSE_BITS-1:0] quota_t;
  typedef logic signed [2*COARSE_BITS:0] excess_t;

  typedef struct packed {
    logic [1:0][COARSE_BITS-1:0] low;
    logic [1:0][COARSE_BITS-1:0] high;
    quota_t quota;
    logic [11:0] group;
  } coarse_t;

  wire unused = &{1'b0, shape.flat};

  logic [4:1] valid_q;
  lanes_t next_q, filled_q, hits;  // `next_q` marks the lane that the box of step 1 fills.
  coarse_t box_q;
  logic [1:0][COARSE_BITS-1:0] low_2_q, high_2_q;
  quota_t quota_2_q, quota_3_q, quota_4_q;
  logic [11:0] group_2_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      for (int axis = 0; axis < 2; axis++) begin
        box_q.low[axis]  <= cell_t'(shape.low[axis] >> FINE_BITS >> scale);
        box_q.high[axis] <= cell_t'(shape.high[axis] >> FINE_BITS >> scale);
      end
      box_q.quota <= quota_t'(shape.quota >> 2 * FINE_BITS >> {scale, 1'b0});
      {box_q.group, group_2_q} <= {group, box_q.group};
      {low_2_q, high_2_q, quota_2_q, quota_3_q} <= {box_q.low, box_q.high, box_q.quota, quota_2_q};
      quota_4_q <= quota_3_q;
      suspects <= hits & filled_q;
    end
    {valid, valid_q} <= {valid_q, in_valid};
    if (valid_q[1]) next_q <= next_q << 1;
    if (valid_q[4]) filled_q <= {filled_q[IOU_LANES-2:0], 1'b1};
    if (begin_pass) {next_q, filled_q} <= {lanes_t'(1), lanes_t'(0)};
    if (rst) {valid, valid_q} <= '0;
  end

  for (genvar lane = 0; lane < IOU_LANES; lane++) begin : g_lane
    coarse_t own_q;  // Its quota is inverted.
    logic [1:0] starts_later_q, ends_sooner_q;
    logic [3:0] same_digit_q;  // Three bits of each group fill one LUT.
    logic touching_q;
    cells_t minus_side_q[2];  // The negative of the cells in common needs no carry into its sum.
    excess_t excess_q;  // This is the overlap, less the lane's quota and 1, which a DSP can add.

    always_ff @(posedge clk) begin
      if (next_q[lane]) own_q <= '{box_q.low, box_q.high, ~box_q.quota, box_q.group};
      if (advance) begin
        for (int axis = 0; axis < 2; axis++) begin
          starts_later_q[axis] <= cell_t'(own_q.low[axis]) > cell_t'(box_q.low[axis]);
          ends_sooner_q[axis] <= cell_t'(own_q.high[axis]) < cell_t'(box_q.high[axis]);

          minus_side_q[axis] <=
              cells_t'(cell_t'(starts_later_q[axis] ? own_q.low[axis] : low_2_q[axis])) +
              ~cells_t'(cell_t'(ends_sooner_q[axis] ? own_q.high[axis] : high_2_q[axis]));
        end
        for (int i = 0; i < 4; i++) same_digit_q[i] <= own_q.group[3*i+:3] == group_2_q[3*i+:3];

        touching_q <= &same_digit_q && minus_side_q[0] < 0 && minus_side_q[1] < 0;
        excess_q <= excess_t'(minus_side_q[0]) * excess_t'(minus_side_q[1])
            + excess_t'({1'b1, own_q.quota});
      end
    end

    assign hits[lane] = touching_q && excess_q >= excess_t'({1'b0, quota_4_q});
  end
endmodule

`default_nettype wire
