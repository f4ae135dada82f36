// A register slice for a valid/ready stream: one item a clock, and no path from one side to the
// other without a register. A stalled item stays valid and unchanged.
`default_nettype none

module yb_skid #(
    parameter int WIDTH = 1
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              in_valid,
    output logic             in_ready,
    input  wire  [WIDTH-1:0] in,
    output logic             out_valid,
    input  wire              out_ready,
    output logic [WIDTH-1:0] out
);
  // Holds the item that arrived in the clock in which the output stalled.
  logic [WIDTH-1:0] spare_q;

  wire moves = out_ready || !out_valid;

  always_ff @(posedge clk) begin
    if (in_ready) spare_q <= in;
    if (moves) out <= in_ready ? in : spare_q;
    if (rst) begin
      in_ready  <= 1'b1;
      out_valid <= 1'b0;
    end else if (moves) begin
      in_ready  <= 1'b1;
      out_valid <= in_valid || !in_ready;
    end else if (in_valid) begin
      in_ready <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  stalled_input_holds :
  assert property (@(posedge clk) disable iff (rst)
      in_valid && !in_ready |=> in_valid && $stable(in));
`endif
endmodule

`default_nettype wire
