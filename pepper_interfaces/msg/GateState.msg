# The gate's heartbeat. It is published at 8 Hz or more, and immediately on a change.

string source      # whose velocity the gate passes: "teleop", "navigator", "controller", or empty
string veto        # if not empty, why the navigator must not move the base
string stopped_by  # the cause of a latched stop, which holds until ~/reset is called
bool controlled    # whether Nav2 commands a nonzero velocity, whether or not the gate passes it
bool driver_alive  # whether valid joint_states arrive; the dead-man counts the heartbeat only if this is true
string arm         # "LArm" or "RArm" while NAOqi's collision protection is to be disabled for a gesture
bool halting       # true for 1 s after a stop or after uncommanded motion; robot_link then stops NAOqi directly
