// Hands the input beats to the front end that each head needs, and judges the packet. The anchored
// front end takes beats as it needs them. The anchor-free one is sent exactly those of its tensor.
//
// A packet that ends early is continued with stale data, and the rest of one that ends late is
// discarded on `close`, so a job always runs to its end.
`default_nettype none

module yolo_box_intake #(
    parameter  int BUS_BITS = 128,
    localparam int BYTES = BUS_BITS / 8,
    localparam int OFFSET_BITS = $clog2(BYTES)
) (
    input wire clk,
    input wire rst,

    input  wire  [BUS_BITS-1:0] src_TDATA,
    input  wire                 src_TVALID,
    output logic                src_TREADY,
    input  wire  [   BYTES-1:0] src_TKEEP,
    input  wire                 src_TLAST,

    input wire        job_start,
    input wire        head_start,
    input wire        anchor_free,
    input wire [31:0] last_byte,    // of an anchor-free head's tensor

    output logic                   beat_valid,
    input  wire                    beat_ready,
    output logic [   BUS_BITS-1:0] beat,
    input  wire  [OFFSET_BITS-1:0] padding,     // the bytes that an anchored head's last beat lacks

    output logic                free_start,
    output logic                free_valid,
    input  wire                 free_ready,
    output logic [BUS_BITS-1:0] free_beat,

    input  wire  close,
    output logic closed,
    output logic too_short,
    output logic too_long
);
  typedef struct packed {
    logic [BUS_BITS-1:0] data;
    logic [BYTES-1:0] keep;
    logic last;
  } transfer_t;

  transfer_t transfer;
  logic transfer_valid, transfer_ready, opened_q, ended_q;

  yb_skid #(.WIDTH($bits(transfer_t))) src (
      .clk, .rst,
      .in_valid(src_TVALID), .in_ready(src_TREADY), .in({src_TDATA, src_TKEEP, src_TLAST}),
      .out_valid(transfer_valid), .out_ready(transfer_ready), .out(transfer)
  );

  assign beat = transfer.data;
  assign beat_valid = transfer_valid || ended_q;

  logic passing_q, pass_ready;
  logic [32:OFFSET_BITS] after_next_q;  // counts the beats after the next one, down to -1

  wire last_beat = after_next_q[32];
  wire passes = passing_q && pass_ready && beat_valid;

  // Stale data may change while it waits, so it does not count as offered until it is taken.
  yb_skid #(.WIDTH(BUS_BITS)) to_free (
      .clk, .rst,
      .in_valid(passes), .in_ready(pass_ready), .in(beat),
      .out_valid(free_valid), .out_ready(free_ready), .out(free_beat)
  );

  always_ff @(posedge clk) begin
    free_start <= head_start && anchor_free;
    if (!passing_q || passes) begin
      after_next_q <= (passing_q ? after_next_q : {1'b0, last_byte[31:OFFSET_BITS]}) - 1'b1;
    end
    passing_q  <= free_start || passing_q && !(passes && last_beat);
    if (rst) {free_start, passing_q} <= '0;
  end

  logic [BYTES-1:0] keep_q, needed_q;  // of the last beat

  wire wanted = beat_ready || passing_q && pass_ready;

  assign transfer_ready = !ended_q && (wanted || close && opened_q);
  assign closed = ended_q || !opened_q;

  always_ff @(posedge clk) begin
    needed_q <= {BYTES{1'b1}} >> (anchor_free ? ~last_byte[OFFSET_BITS-1:0] : padding);
    if (transfer_valid && transfer_ready) begin
      {opened_q, ended_q, keep_q} <= {1'b1, transfer.last, transfer.keep};
    end
    if (wanted && ended_q) too_short <= 1'b1;
    if (close && opened_q && !too_short && !too_long) begin
      too_long  <= !ended_q || (keep_q & ~needed_q) != '0;
      too_short <= ended_q && (needed_q & ~keep_q) != '0;
    end
    if (rst || job_start) {opened_q, ended_q, too_short, too_long} <= '0;
  end
endmodule

`default_nettype wire
