// A hardened core's two further ports. Its words are pseudorandom, from +seed=N, which will do for
// a simulation and for nothing else.
integer entropy_seed;
reg entropy_taken = 0;

initial if (!$value$plusargs("seed=%d", entropy_seed)) entropy_seed = 1;

always @(posedge `CLOCK) entropy_taken <= entropy__ready;

always @(negedge `CLOCK) begin
  if (entropy_taken || !entropy__valid)
    entropy__payload = {$random(entropy_seed), $random(entropy_seed)};
  entropy__valid = 1;
  if (alert && `RESET != `RESET_LEVEL) fail("the core raised its alert");
end
