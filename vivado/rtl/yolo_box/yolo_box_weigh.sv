// Turns one objectness logit a clock, with its IoU logit, into the cell's confidence and the
// cut-off for its class logits. Both outputs hold from one OBJECTNESS step to the next.
`default_nettype none

module yolo_box_weigh
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire        clk,
    input wire        rst,
    input wire        advance,
    input wire slot_t slot,

    input wire                in_valid,
    input wire step_t         in_step,
    input wire [         4:0] in_count,
    input wire [        39:0] in_lead,
    input wire [BUS_BITS-1:0] in_data,

    output logic                       valid,
    output step_t                      step,
    output logic        [         4:0] count,
    output logic        [        31:0] fields,  // an interleaved int8 cell's tx, ty, tw and th
    output logic        [BUS_BITS-1:0] data,
    output confidence_t                confidence,
    output cutoff_t                    cutoff
);
  localparam int TO_COST = LOGIT_STEPS + COST_STEPS;
  localparam int TO_TERM = TO_COST + 3;
  localparam int TO_CONFIDENCE = TO_TERM + 3;
  localparam int STEPS = TO_CONFIDENCE + 5;
  localparam cost_t ZERO = cost_t'(COST_OF_ZERO);

  yb_pipe #($bits(step_t) + 37 + BUS_BITS, STEPS) past (
      .in({in_step, in_count, in_lead[31:0], in_data}),
      .out_valid(valid),
      .out({step, count, fields, data}),
      .*
  );

  // One bit a step: where the IoU and objectness logits are.
  logic [TO_TERM:1] iou_q;
  logic [STEPS-1:1] objectness_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      iou_q <= {iou_q[TO_TERM-1:1], in_valid && in_step.kind == IOU};
      objectness_q <= {objectness_q[STEPS-2:1], in_valid && in_step.kind == OBJECTNESS};
    end
    if (rst) {iou_q, objectness_q} <= '0;
  end

  // The threshold on plain objectness is decided on the raw value.
  wire [31:0] raw = {in_lead[39:16], slot.int8 ? in_lead[39:32] : in_lead[15:8]};
  logic signed [31:0] key_q;
  logic above;

  always_ff @(posedge clk) begin
    if (advance) key_q <= slot.int8 ? 32'(signed'(raw[7:0])) : raw ^ {1'b0, {31{raw[31]}}};
  end

  yb_delay #(1, TO_CONFIDENCE - 2) until_summed (
      .in (key_q >= slot.objectness_cutoff),
      .out(above),
      .*
  );

  logit_t logit;
  cost_t cost;
  logic nan;

  yolo_box_logit to_logit (.*);
  yolo_box_sigmoid_cost to_cost (
      .negative (logit.negative),
      .magnitude(logit.magnitude),
      .*
  );
  yb_delay #(1, COST_STEPS) until_cost (
      .in (logit.nan),
      .out(nan),
      .*
  );

  // A term is a cost times its weight. With no weight, not even a NaN or a zero counts.
  logic [WEIGHT_FRACTION:0] iou_weight_q, weight_q;
  logic [LOG_BITS-2:0] cost_q, product_q, weighted_q;
  logic [1:0] seen_q, counted_q, flags_q;  // NaN, zero

  always_ff @(posedge clk) begin
    iou_weight_q <= (24'b1 << WEIGHT_FRACTION) - slot.objectness_weight;
    if (advance) begin
      weight_q <= iou_q[TO_COST] ? iou_weight_q : slot.objectness_weight;
      {seen_q, cost_q} <= {nan, cost};

      product_q <= 24'(48'(cost_q) * 48'(weight_q) >> WEIGHT_FRACTION);
      counted_q <= weight_q != '0 ? seen_q : '0;

      {flags_q, weighted_q} <= {counted_q, product_q};
    end
  end

  // IoU terms are needed in the order that they came, in every layout.
  logic [$clog2(PLANE_CELLS)-1:0] iou_write_q, iou_read_q;
  logic [LOG_BITS:0] iou_term, term_q;

  yb_ram #(PLANE_CELLS, 1, LOG_BITS + 1) iou_terms (
      .clk,
      .write(advance && iou_q[TO_TERM]),
      .write_index(iou_write_q),
      .write_data({flags_q, weighted_q}),
      .read(advance),
      .read_index(iou_read_q),
      .read_data(iou_term)
  );

  always_ff @(posedge clk) begin
    if (advance && iou_q[TO_TERM]) iou_write_q <= iou_write_q + 1'b1;
    if (advance && objectness_q[TO_TERM] && slot.iou_aware) iou_read_q <= iou_read_q + 1'b1;
    if (rst) {iou_write_q, iou_read_q} <= '0;
  end

  wire [LOG_BITS:0] other = slot.iou_aware ? iou_term : '0;
  logic sum_nan_q, sum_zero_q;
  logic [LOG_BITS-2:0] sum_q;
  cost_t total;
  confidence_t confidence_q, late_confidence;

  assign total = sum_zero_q ? ZERO : cost_t'(sum_q);

  // The class cut-off inverts the sigmoid at the cost that the score threshold leaves room for.
  logic signed [LOG_BITS:0] room_q;
  logic signed [14:0] least_logit_q;  // in 32nds
  logic signed [39:0] scaled_q;
  logic signed [22:0] rounded_q;
  logic [7:0] bend_q;
  logic straight_q;
  logic [12:0] coarse_room_q;  // in 32nds
  logic [4:1] open_q;

  wire signed [39:0] rounding = slot.int8 ? 2 ** 17 - 2 ** 13 - 1 : -(2 ** 13) - 1;
  wire unused = &{1'b0, slot, room_q[11:0]};

  yb_delay #($bits(confidence_t), 4) until_cutoff (
      .in (confidence_q),
      .out(late_confidence),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      term_q <= {flags_q, weighted_q};

      {sum_nan_q, sum_zero_q} <= term_q[LOG_BITS-:2] | other[LOG_BITS-:2];
      sum_q <= term_q[LOG_BITS-2:0] + other[LOG_BITS-2:0];

      confidence_q.live <= sum_nan_q || above && total < slot.confidence_limit;
      confidence_q.nan <= sum_nan_q;
      confidence_q.cost <= total;
      room_q <= {1'b0, slot.score_limit} - {1'b0, total};

      bend_q <= CUTOFF[room_q[18:13]];
      straight_q <= room_q[LOG_BITS:19] != '0;  // past the table's end
      coarse_room_q <= room_q[LOG_BITS-1:12];
      open_q <= {open_q[3:1], confidence_q.live && !confidence_q.nan && room_q >= 0};

      least_logit_q <= (straight_q ? '0 : 15'(bend_q)) + ~15'(coarse_room_q);

      scaled_q <= 40'(least_logit_q) * signed'(40'(slot.cutoff_gain));

      rounded_q <= 23'(scaled_q + rounding >>> 17);

      if (objectness_q[STEPS-1]) begin
        confidence <= late_confidence;
        cutoff <= !open_q[4] || rounded_q > 127 ? 128 : rounded_q < -128 ? -128 : rounded_q[8:0];
      end
    end
  end
endmodule

`default_nettype wire
