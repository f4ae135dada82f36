// With `slot.best_class`, leaves each cell only its greatest class byte, the first of equals. That
// byte becomes the one element of the cell's last step, and the cell's other steps lose theirs.
//
// The search runs beside yolo_box_weigh. `early` is that module's input, and `in` is its output.
`default_nettype none

module yolo_box_choose
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire        clk,
    input wire        advance,
    input wire slot_t slot,

    input  wire           early_valid,
    input  wire aligned_t early,
    input  wire weighed_t in,
    output weighed_t      out
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int ROUNDS = $clog2(BYTES);

  typedef struct packed {
    logic present;
    logic [ROUNDS-1:0] index;
    logic [7:0] raw;
  } entry_t;

  typedef struct packed {
    logic opens;   // the step has the cell's first classes
    logic closes;  // the step has the cell's last classes
    logic [11:ROUNDS] beat;
  } context_t;

  typedef struct packed {
    logic closes;
    logic [11:0] class_id;
    logic [7:0] raw;
  } best_t;

  function automatic logic exceeds(logic [7:0] raw, logic [7:0] other);
    return signed_byte(raw, slot.uint8) > signed_byte(other, slot.uint8);
  endfunction

  // A knockout with one round a step. Entry i is the winner of entries 2i and 2i + 1.
  entry_t [2*BYTES-1:BYTES] bytes;
  entry_t [BYTES-1:1] winners_q;
  wire entry_t [2*BYTES-1:1] entries = {bytes, winners_q};

  always_comb begin
    for (int i = 0; i < BYTES; i++) begin
      bytes[BYTES+i] = '{early.count > 5'(i), ROUNDS'(i), early.data[i/4][8*(i%4)+:8]};
    end
  end

  always_ff @(posedge clk) begin
    if (advance) begin
      for (int i = 1; i < BYTES; i++) begin
        winners_q[i] <= entries[2*i];
        if (entries[2*i+1].present && exceeds(entries[2*i+1].raw, entries[2*i].raw)) begin
          winners_q[i] <= entries[2*i+1];
        end
      end
    end
  end

  wire [11:ROUNDS] beat = early.step.at.class_id[11:ROUNDS];
  wire has_classes = early.step.kind == OBJECTNESS || early.step.kind == CLASSES;
  wire context_t given = '{
          opens: early.step.kind == OBJECTNESS,
          closes: has_classes && beat == slot.last_class[11:ROUNDS],
          beat: beat
      };
  logic searched;
  context_t late;
  best_t best_q, best;

  yb_delay #(.WIDTH($bits(context_t) + 1), .STEPS(ROUNDS)) past_rounds (
      .clk, .advance, .in({early_valid, given}), .out({searched, late})
  );

  always_ff @(posedge clk) begin
    if (advance && searched) begin
      best_q.closes <= late.closes;
      if (late.opens || exceeds(winners_q[1].raw, best_q.raw)) begin
        best_q.class_id <= {late.beat, winners_q[1].index};
        best_q.raw <= winners_q[1].raw;
      end
    end
  end

  yb_delay #(.WIDTH($bits(best_t)), .STEPS(WEIGH_STEPS - ROUNDS - 1)) until_weighed (
      .clk, .advance, .in(best_q), .out(best)
  );

  always_comb begin
    out = in;
    if (slot.best_class) begin
      out.count = 5'(best.closes);
      out.step.at.class_id = best.class_id;
      out.data[0][7:0] = best.raw;
    end
  end

  wire unused = &{1'b0, slot, early, entries[1]};
endmodule

`default_nettype wire
