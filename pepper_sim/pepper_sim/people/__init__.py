"""Body geometry and motion of simulated people."""
