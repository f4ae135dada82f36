// -log2(sigmoid) = max(-z, 0) + log2(1 + 2^-|z|), after COST_STEPS steps.
`default_nettype none

module yolo_box_sigmoid_cost
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
(
    input  wire        clk,
    input  wire        advance,
    input  wire        negative,
    input  wire cost_t magnitude,
    output cost_t      cost
);
  (* rom_style = "block" *) logic [29:0] pieces[512] = SOFTPLUS;

  logic [29:0] read_q;
  logic [11:0] slope_q, fall_q;
  logic [17:0] base_q;
  logic negative_q, negative_2_q;
  cost_t magnitude_q, magnitude_2_q, upper_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      read_q <= pieces[magnitude[20:12]];
      {negative_q, magnitude_q} <= {negative, magnitude};

      {slope_q, base_q} <= magnitude_q[LOG_BITS-1:21] != '0 ? '0 : read_q;
      {negative_2_q, magnitude_2_q} <= {negative_q, magnitude_q};

      fall_q <= 12'(24'(slope_q) * 24'(magnitude_2_q[11:0]) >> 12);
      upper_q <= (negative_2_q ? magnitude_2_q : '0) + cost_t'(base_q);

      cost <= upper_q - cost_t'(fall_q);
    end
  end
endmodule

`default_nettype wire
