bool percentage
float64 speed_limit
