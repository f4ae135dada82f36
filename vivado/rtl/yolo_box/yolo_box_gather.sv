// Keeps each cell's box fields and confidence, and turns steps into ops, one an output beat.
// Dense: a box at a cell's objectness, and a lane of scores at a time. Sparse: for each marked
// class a score and then the box. Each lane leaves with an element, and the logarithm to add to it.
`default_nettype none

module yolo_box_gather
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter  int BUS_BITS = 128,
    localparam int LANES = BUS_BITS / 32
) (
    input wire        clk,
    input wire        rst,
    input wire        advance,
    input wire slot_t slot,

    input  wire                  in_valid,
    output logic                 in_ready,
    input  wire step_t           in_step,
    input  wire [BUS_BITS/8-1:0] in_mask,
    input  wire [           6:0] in_ops,
    input  wire [          31:0] in_fields,
    input  wire [  BUS_BITS-1:0] in_data,
    input  wire confidence_t     in_confidence,

    output logic [5:0] anchor_index,
    input  wire log_t [1:0] anchor,  // x and y, one step after `anchor_index`

    output logic                   valid,
    output op_t                    op,
    output logic [LANES-1:0][31:0] raw,
    output log_t [LANES-1:0]       addend,
    output logic [LANES-1:0]       nan
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int OFFSET_BITS = $clog2(BYTES);
  localparam int LANE_BITS = $clog2(LANES);
  localparam int CELL_BITS = $clog2(PLANE_CELLS);
  localparam int BOX_BEATS = 4 / LANES;

  // Step 1: a step stays here until its last op has left.
  logic held_q, box_due_q, part_q, step_ends_q;
  logic [6:0] ops_q;  // still to come, this clock's included
  step_t step_q;
  logic [BYTES-1:0] mask_q;
  logic [31:0] fields_q;
  logic [BUS_BITS-1:0] data_q;
  confidence_t confidence_q;

  // The marks that are left once the first one's op is done. Dense marks have no gaps, and leave
  // a lane at a time.
  wire [BYTES-1:0] later = mask_q & (slot.sparse ? mask_q - 1'b1 : mask_q << LANES);

  // Dense scores are one beat; all else is 16 bytes.
  wire op_ends = BOX_BEATS == 1 || part_q || !box_due_q && !slot.sparse;
  wire element_ends = op_ends && box_due_q == slot.sparse;

  assign in_ready = advance && step_ends_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      ops_q <= ops_q - 1'b1;
      step_ends_q <= ops_q == 2;
      part_q <= !op_ends;
      if (op_ends) box_due_q <= slot.sparse && !box_due_q;
      if (element_ends) mask_q <= later;
    end
    if (in_ready) begin
      held_q <= in_valid;
      ops_q <= in_ops;
      step_ends_q <= !in_valid || in_ops[6:1] == '0;
      {step_q, mask_q, fields_q, data_q} <= {in_step, in_mask, in_fields, in_data};
      confidence_q <= in_confidence;
      box_due_q <= in_step.kind == OBJECTNESS && !slot.sparse;
      part_q <= 1'b0;
    end
    if (rst) {held_q, step_ends_q} <= 2'b01;
  end

  // Step 2: the first mark of each quarter of the beat.
  logic held, has_op, box_due, part;
  step_t step;
  logic [BYTES-1:0] mask;
  logic [31:0] fields;
  logic [BUS_BITS-1:0] data;
  confidence_t confidence;
  logic [3:0] marked_q;
  logic [3:0][LANE_BITS-1:0] firsts_q;

  function automatic logic [1:0] first_of(logic [3:0] bits);
    return bits[0] ? 0 : bits[1] ? 1 : bits[2] ? 2 : bits[3] ? 3 : 0;
  endfunction

  yb_pipe #(3 + $bits(step_t) + BYTES + 32 + BUS_BITS + $bits(confidence_t), 1) searched (
      .in_valid(held_q),
      .in({ops_q != '0, box_due_q, part_q, step_q, mask_q, fields_q, data_q, confidence_q}),
      .out_valid(held),
      .out({has_op, box_due, part, step, mask, fields, data, confidence}),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      for (int i = 0; i < 4; i++) begin
        marked_q[i] <= mask_q[LANES*i+:LANES] != '0;
        firsts_q[i] <= LANE_BITS'(first_of(4'(mask_q[LANES*i+:LANES])));
      end
    end
  end

  wire [OFFSET_BITS-1:0] first = {first_of(marked_q), firsts_q[first_of(marked_q)]};

  // Step 3: the op is named. The plane buffers are written or read.
  logic named_q, store_fields_q, store_confidence_q;
  op_t op_q;
  logic [1:0] field_q, quarter_q;
  logic [BYTES-1:0] live_q;
  logic [31:0] fields_2_q;
  logic [BUS_BITS-1:0] data_2_q;
  confidence_t confidence_2_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      named_q <= held && (has_op || step.kind == LAST_STEP);
      store_fields_q <= held && step.kind == FIELDS;
      store_confidence_q <= held && step.kind == OBJECTNESS;
      op_q <= '{
          kind: step.kind == LAST_STEP ? LAST_OP : box_due ? BOX : SCORES,
          part: part,
          live: '0,
          lane: 2'(first[LANE_BITS-1:0]),
          image: step.image,
          anchor: step.anchor,
          cell_id: step.cell_id | (slot.interleaved ? '0 : 16'(first)),
          class_id: step.class_id | (slot.interleaved ? 12'(first) : '0)
      };
      quarter_q <= first[OFFSET_BITS-1-:2];
      {field_q, live_q, fields_2_q, data_2_q} <= {step.field, mask, fields, data};
      confidence_2_q <= confidence;
    end
    if (rst) {named_q, store_fields_q, store_confidence_q} <= '0;
  end

  wire [CELL_BITS-LANE_BITS-1:0] lane_word = op_q.cell_id[CELL_BITS-1:LANE_BITS];
  wire [CELL_BITS-LANE_BITS-1:0] beat_word = slot.int8 ? lane_word >> 2 : lane_word;
  logic [3:0][LANES-1:0][31:0] planes;
  confidence_t [LANES-1:0] stored;

  for (genvar i = 0; i < 4; i++) begin : g_field
    yb_ram #(PLANE_CELLS / LANES, 1, BUS_BITS) plane (
        .clk,
        .write(advance && store_fields_q && field_q == i),
        .write_index(beat_word),
        .write_data(data_2_q),
        .read(advance),
        .read_index(beat_word),
        .read_data(planes[i])
    );
  end

  for (genvar i = 0; i < LANES; i++) begin : g_confidence
    yb_ram #(PLANE_CELLS / LANES, 1, $bits(confidence_t)) plane (
        .clk,
        .write(advance && store_confidence_q && op_q.cell_id[LANE_BITS-1:0] == i),
        .write_index(lane_word),
        .write_data(confidence_2_q),
        .read(advance),
        .read_index(lane_word),
        .read_data(stored[i])
    );
  end

  // Step 4: the plane buffers answer. An interleaved cell needs none: it is kept in registers.
  logic read_q, own_confidence_q;
  op_t op_2_q;
  logic [3:0][31:0] cell_q;
  logic [LANES-1:0][31:0] classes_q;
  logic [LANES-1:0] present_q;
  logic [LANE_BITS-1:0] word_lane_q;
  confidence_t confidence_3_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      {read_q, op_2_q, confidence_3_q} <= {named_q, op_q, confidence_2_q};
      own_confidence_q <= slot.interleaved || store_confidence_q;
      word_lane_q <= slot.int8 ? op_q.cell_id[2+:LANE_BITS] : op_q.cell_id[0+:LANE_BITS];
      present_q <= live_q[LANES*quarter_q+:LANES];
      classes_q <= data_2_q;
      for (int i = 0; i < LANES; i++) begin
        if (slot.int8) classes_q[i][7:0] <= data_2_q[8*(LANES*quarter_q+i)+:8];
      end
      for (int i = 0; i < 4; i++) begin
        if (store_fields_q && field_q == 2'(i - i % LANES)) begin
          cell_q[i] <= data_2_q[32*(i%LANES)+:32];
        end
        if (store_confidence_q && slot.int8) cell_q[i][7:0] <= fields_2_q[8*i+:8];
      end
    end
    if (rst) read_q <= 1'b0;
  end

  // Step 5: each box field's word, and each lane's confidence.
  logic picked_q;
  op_t op_3_q;
  logic [3:0][31:0] box_q;
  logic [LANES-1:0][31:0] classes_2_q;
  logic [LANES-1:0] present_2_q;
  logic [1:0] byte_q;
  confidence_t [LANES-1:0] confidences_q;

  assign anchor_index = op_2_q.anchor;

  always_ff @(posedge clk) begin
    if (advance) begin
      {picked_q, op_3_q, classes_2_q, present_2_q} <= {read_q, op_2_q, classes_q, present_q};
      for (int i = 0; i < 4; i++) box_q[i] <= slot.interleaved ? cell_q[i] : planes[i][word_lane_q];
      byte_q <= slot.int8 && !slot.interleaved ? op_2_q.cell_id[1:0] : '0;
      confidences_q <= own_confidence_q ? {LANES{confidence_3_q}} : stored;
    end
    if (rst) picked_q <= 1'b0;
  end

  // Step 6: the lanes are filled. A box takes them in the order tx, tw, ty, th.
  wire box_live = confidences_q[op_3_q.cell_id[LANE_BITS-1:0]].live;
  wire unused = &{1'b0, slot};

  always_ff @(posedge clk) begin
    if (advance) begin
      {valid, op} <= {picked_q, op_3_q};
      for (int i = 0; i < LANES; i++) begin
        automatic logic axis = BOX_BEATS == 1 ? i[1] : op_3_q.part;
        automatic logic [31:0] word = box_q[{i[0], axis}];
        if (op_3_q.kind == BOX) begin
          raw[i] <= {word[31:8], word[8*byte_q+:8]};
          addend[i] <= i[0] ? anchor[axis] : axis ? log_t'(slot.reach_y) : log_t'(slot.reach_x);
          op.live[i] <= box_live;
          nan[i] <= 1'b0;
        end else begin
          raw[i] <= classes_2_q[i];
          addend[i] <= -log_t'(confidences_q[i].cost);
          op.live[i] <= present_2_q[i] && confidences_q[i].live;
          nan[i] <= confidences_q[i].nan;
        end
      end
    end
    if (rst) valid <= 1'b0;
  end
endmodule

`default_nettype wire
