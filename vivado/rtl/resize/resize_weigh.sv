// The weight that OpenCV gives a position, five steps after it. OpenCV rounds to float32 first,
// which makes a tie of what is near one, and gives a tie the even weight. See docs/resize.md.
`default_nettype none

module resize_weigh
  import resize_interface_pkg::*, resize_pkg::*;
(
    input wire         clk,
    input wire         advance,
    input wire whole_t whole,

    input wire position_t position,
    input wire rest_t     rest,

    output weight_t weight
);
  localparam int INDEX_BITS = $bits(index_t);

  // Steps 1 to 3: the greatest rest below half a float32's spacing, which doubles with the pixel's
  // number.
  index_t pixel_q, near_d, near_q;
  logic [INDEX_BITS-1:1] leading_q;

  wire unused = &{1'b0, position};

  always_comb begin
    near_d = '0;
    for (int i = 1; i < INDEX_BITS; i++) near_d |= leading_q[i] ? whole.last >> INDEX_BITS - i : '0;
  end

  always_ff @(posedge clk) begin
    if (advance) begin
      pixel_q <= position < 0 ? '0 : position[WEIGHT_BITS+:INDEX_BITS] + whole.origin;
      for (int i = 1; i < INDEX_BITS; i++) leading_q[i] <= pixel_q >> i == 1;
      near_q <= near_d;
    end
  end

  // Steps 4 and 5: an odd weight that is near the tie below it, or the one above, moves past it.
  rest_t late_rest, past_q, short_q;
  logic [WEIGHT_BITS-1:0] fraction;
  logic down_q, up_q;

  yb_delay #($bits(rest_t), 2) beside_near (
      .in (rest),
      .out(late_rest),
      .*
  );
  yb_delay #(WEIGHT_BITS, 4) beside_all (
      .in (position[WEIGHT_BITS-1:0]),
      .out(fraction),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      past_q <= late_rest;
      short_q <= {whole.last, 1'b1} - late_rest;
      down_q <= past_q <= rest_t'(near_q);
      up_q <= short_q < rest_t'(near_q);
      weight <= weight_t'(fraction) + (!fraction[0] ? '0 : down_q ? '1 : weight_t'(up_q));
    end
  end
endmodule

`default_nettype wire
