// Divides moment by total, a side a clock and a quotient bit in each step of the pipeline. A step
// that overshoots is made good by adding in the next, so each takes one carry chain.
`default_nettype none

module yolo_box_free_divide
  import yolo_box_free_pkg::*;
(
    input wire clk,
    input wire rst,
    input wire advance,

    input  wire                    in_valid,
    output logic                   in_ready,
    input  wire sums_t [SIDES-1:0] in,

    output logic      out_valid,
    output distance_t out
);
  typedef logic [$bits(total_t):0] remainder_t;  // Its top bit is the sign.

  sums_t [SIDES-1:0] sums_q;
  logic [SIDES-1:0] left_q;

  assign in_ready = !left_q[0];

  always_ff @(posedge clk) begin
    if (in_ready) begin
      sums_q <= in;
      left_q <= {SIDES{in_valid}};
    end else if (advance) begin
      sums_q[SIDES-2:0] <= sums_q[SIDES-1:1];
      left_q <= left_q >> 1;
    end
    if (rst) left_q <= '0;
  end

  // `bits` holds the moment's bits that are still to come, above the quotient's bits so far.
  for (genvar step = 0; step <= QUOTIENT_BITS; step++) begin : g_step
    // verilator lint_off UNUSEDSIGNAL
    remainder_t remainder;
    total_t total;
    // verilator lint_on UNUSEDSIGNAL
    distance_t bits;

    if (step == 0) begin : g_first
      assign remainder = remainder_t'(sums_q[0].moment[$bits(moment_t)-1:MEAN_BITS]);
      assign total = sums_q[0].total;
      assign bits = distance_t'(sums_q[0].moment[MEAN_BITS-1:0]) << QUOTIENT_BITS - MEAN_BITS;
    end else begin : g_next
      wire subtracts = !g_step[step-1].remainder[$bits(total_t)];
      wire next_bit = g_step[step-1].bits[QUOTIENT_BITS-1];
      wire remainder_t doubled = remainder_t'({g_step[step-1].remainder, next_bit});
      wire remainder_t term = remainder_t'(g_step[step-1].total) ^ {$bits(remainder_t){subtracts}};
      wire remainder_t sum = remainder_t'({doubled, 1'b1} + {term, subtracts} >> 1);

      always_ff @(posedge clk) begin
        if (advance) begin
          remainder <= sum;
          total <= g_step[step-1].total;
          bits <= {g_step[step-1].bits[QUOTIENT_BITS-2:0], !sum[$bits(total_t)]};
        end
      end
    end
  end

  logic [QUOTIENT_BITS-1:0] valid_q;

  always_ff @(posedge clk) begin
    if (advance) valid_q <= {valid_q[QUOTIENT_BITS-2:0], left_q[0]};
    if (rst) valid_q <= '0;
  end

  assign out_valid = valid_q[QUOTIENT_BITS-1];
  assign out = g_step[QUOTIENT_BITS].bits;
endmodule

`default_nettype wire
