// OpenCV's fixed-point blend, across and then down, for the four channels of a pixel at once.
`default_nettype none

module resize_blend
  import resize_interface_pkg::*, resize_pkg::*;
(
    input wire       clk,
    input wire       clear,
    input wire       advance,
    input wire [2:0] channels,

    input wire                   in_valid,
    input wire mix_t             in_mix,
    input wire       [1:0][63:0] in_windows,

    output logic   valid,
    output logic   last,
    output pixel_t pixel
);
  weight_t right_q, lower, upper_q, lower_q;
  logic upper_ring, lower_ring;

  yb_pipe #(1, 6) beside_all (
      .rst(clear),
      .in(in_mix.last),
      .out_valid(valid),
      .out(last),
      .*
  );
  yb_delay #($bits(weight_t) + 2, 3) beside_across (
      .in ({in_mix.lower, in_mix.upper_ring, in_mix.lower_ring}),
      .out({lower, upper_ring, lower_ring}),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      right_q <= in_mix.right;
      upper_q <= weight_t'(1 << WEIGHT_BITS) - lower;
      lower_q <= lower;
    end
  end

  for (genvar channel = 0; channel < 4; channel++) begin : g_channel
    logic [1:0][14:0] across;

    // Steps 1 to 3. The weights add up to 1, so one product is enough.
    for (genvar ring = 0; ring < 2; ring++) begin : g_ring
      logic [1:0][7:0] left_q;
      logic signed [8:0] rise_q;
      logic signed [18:0] product_q;  // may wrap; the sum does not
      logic [18:0] sum_q;

      wire [7:0][7:0] bytes = in_windows[ring];
      wire [7:0] left = bytes[channel];
      wire [7:0] right = channel == 0 && channels == 1 ? bytes[1]
          : channel < 3 && channels == 3 ? bytes[channel+3] : bytes[channel+4];
      wire unused = &{1'b0, bytes, sum_q[3:0]};

      always_ff @(posedge clk) begin
        if (advance) begin
          left_q <= {left_q[0], left};
          rise_q <= 9'(right) - 9'(left);
          product_q <= 19'(rise_q) * 19'($signed({1'b0, right_q}));
          sum_q <= {left_q[1], WEIGHT_BITS'(0)} + product_q;
        end
      end

      assign across[ring] = sum_q[18:4];
    end

    // Steps 4 to 6.
    logic [14:0] above_q, below_q;
    logic [25:0] upper_share_q, lower_share_q;
    logic [9:0] total_q;

    wire unused = &{1'b0, upper_share_q[15:0], lower_share_q[15:0], total_q[1:0]};

    always_ff @(posedge clk) begin
      if (advance) begin
        above_q <= across[upper_ring];
        below_q <= across[lower_ring];
        upper_share_q <= 26'(above_q) * 26'(upper_q);
        lower_share_q <= 26'(below_q) * 26'(lower_q);
        total_q <= upper_share_q[25:16] + lower_share_q[25:16] + 10'd2;
      end
    end

    assign pixel[channel] = total_q[9:2];
  end
endmodule

`default_nettype wire
