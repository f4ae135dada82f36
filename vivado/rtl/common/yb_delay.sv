// Carries a value past STEPS pipeline steps. It has no reset, so that it maps to shift registers.
`default_nettype none

module yb_delay #(
    parameter int WIDTH = 1,
    parameter int STEPS = 1
) (
    input  wire              clk,
    input  wire              advance,
    input  wire  [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  for (genvar i = 0; i < STEPS; i++) begin : g_step
    logic [WIDTH-1:0] value_q;
    if (i == 0) begin : g_first
      always_ff @(posedge clk) if (advance) value_q <= in;
    end else begin : g_next
      always_ff @(posedge clk) if (advance) value_q <= g_step[i-1].value_q;
    end
  end

  assign out = g_step[STEPS-1].value_q;
endmodule

`default_nettype wire
