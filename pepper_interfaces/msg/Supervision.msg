# From the navigator or the local map to the gate, at 10 Hz. Without it, the gate passes only teleoperation.

bool driving        # whether the velocity below takes priority over Nav2's
float64 vx          # m/s, in the base frame
float64 vy          # m/s
float64 wz          # rad/s
float64 safe_speed  # the speed limit for any controller, in m/s
string fault        # if not empty, why the base must not move
string arm          # "LArm" or "RArm" during a gesture
string stopped_by   # the gate's own latched stop, sent back so that a restarted gate restores it
