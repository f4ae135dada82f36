// In each lane, 2^addend times a function of the element: its sigmoid or, for a box's size, its exp
// or its sigmoid squared. All of these are a sum of logarithms and one exp2.
`default_nettype none

module yolo_box_activate
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter  int BUS_BITS = 128,
    localparam int LANES = BUS_BITS / 32
) (
    input wire        clk,
    input wire        rst,
    input wire        advance,
    input wire slot_t slot,

    input wire                   in_valid,
    input wire op_t              in_op,
    input wire [LANES-1:0][31:0] in_raw,
    input wire log_t [LANES-1:0] in_addend,
    input wire [LANES-1:0]       in_nan,

    output logic               valid,
    output op_t                op,
    output power_t [LANES-1:0] power
);
  localparam int TO_COST = LOGIT_STEPS + COST_STEPS;
  localparam int EXP2_STEPS = 4;

  logic is_box;

  yb_pipe #($bits(op_t), TO_COST + 2 + EXP2_STEPS) past (
      .in(in_op),
      .out_valid(valid),
      .out(op),
      .*
  );
  yb_delay #(1, TO_COST) until_cost (
      .in (in_op.kind == BOX),
      .out(is_box),
      .*
  );

  for (genvar i = 0; i < LANES; i++) begin : g_lane
    logit_t logit, late_logit;
    cost_t cost;
    log_t addend, term_q, log_q;
    logic given_nan;

    yolo_box_logit to_logit (
        .raw(in_raw[i]),
        .*
    );
    yolo_box_sigmoid_cost to_cost (
        .negative (logit.negative),
        .magnitude(logit.magnitude),
        .*
    );
    yb_delay #($bits(logit_t), COST_STEPS) logit_until_cost (
        .in (logit),
        .out(late_logit),
        .*
    );
    yb_delay #($bits(log_t) + 1, TO_COST + 1) addend_until_term (
        .in ({in_addend[i], in_nan[i]}),
        .out({addend, given_nan}),
        .*
    );

    wire is_size = i % 2 == 1 && is_box;
    logic grows_q, nan_q;

    (* rom_style = "block" *) logic [32:0] pieces[256] = EXP2;
    logic [32:0] read_q;
    logic [12:0] slope_q, rise_q;
    logic [8:0] rest_q, rest_2_q;
    logic [MANTISSA_FRACTION-1:0] base_q, base_2_q, fraction_q;
    logic [11:0] upper;

    always_ff @(posedge clk) begin
      if (advance) begin
        if (!is_size) term_q <= log_t'(cost);
        else if (slot.square_wh) term_q <= log_t'(cost) << 1;
        else term_q <= log_t'(late_logit.magnitude);
        grows_q <= is_size && !slot.square_wh && !late_logit.negative;
        nan_q <= late_logit.nan;

        log_q <= addend + (grows_q ? term_q : ~term_q) + log_t'({1'b0, !grows_q});

        read_q <= pieces[log_q[16:9]];
        rest_q <= log_q[8:0];

        {slope_q, base_q, rest_2_q} <= {read_q, rest_q};

        rise_q <= 13'(22'(slope_q) * 22'(rest_2_q) >> 9);
        base_2_q <= base_q;

        fraction_q <= base_2_q + MANTISSA_FRACTION'(rise_q);
      end
    end

    yb_delay #(1, 1 + EXP2_STEPS) nan_until_power (
        .in (nan_q || given_nan),
        .out(upper[11]),
        .*
    );
    yb_delay #(11, EXP2_STEPS) exponent_until_power (
        .in (log_q[$bits(log_t)-1:LOG_FRACTION]),
        .out(upper[10:0]),
        .*
    );

    assign power[i] = {upper, fraction_q};
  end
endmodule

`default_nettype wire
