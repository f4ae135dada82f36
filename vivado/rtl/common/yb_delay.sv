// Carries a value past STEPS pipeline steps. It has no reset, so that it maps to shift registers.
// Those take a LUT for each bit, so a short and wide delay is better off in FLIP_FLOPS.
`default_nettype none

module yb_delay #(
    parameter int WIDTH = 1,
    parameter int STEPS = 1,
    parameter bit FLIP_FLOPS = 0
) (
    input  wire              clk,
    input  wire              advance,
    input  wire  [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  for (genvar i = 0; i < STEPS; i++) begin : g_step
    logic [WIDTH-1:0] given, held;

    if (i == 0) begin : g_first
      assign given = in;
    end else begin : g_next
      assign given = g_step[i-1].held;
    end

    if (FLIP_FLOPS) begin : g_kept
      (* keep = "true" *) logic [WIDTH-1:0] kept_q;

      always_ff @(posedge clk) if (advance) kept_q <= given;
      assign held = kept_q;
    end else begin : g_free
      always_ff @(posedge clk) if (advance) held <= given;
    end
  end

  assign out = g_step[STEPS-1].held;
endmodule

`default_nettype wire
