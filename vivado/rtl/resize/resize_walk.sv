// Steps along one axis of the source. The rest makes the sum exact, however many steps it has.
`default_nettype none

module resize_walk
  import resize_pkg::*;
(
    input wire        clk,
    input wire walk_t walk,
    input wire        restart,
    input wire        advance,

    output position_t position,
    output rest_t     rest
);
  wire carries = rest > walk.room;
  wire unused = &{1'b0, walk};

  always_ff @(posedge clk) begin
    if (advance) begin
      position <= position + walk.step + position_t'(carries);
      rest <= rest + (carries ? ~walk.room : walk.rests.step);
    end
    if (restart) {position, rest} <= {walk.start, walk.rests.start};
  end
endmodule

`default_nettype wire
