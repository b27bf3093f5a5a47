uint8 STATE_PRESSED=1
uint8 state
