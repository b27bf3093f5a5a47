"""Speed limits and shields, which apply to the output of every controller."""
