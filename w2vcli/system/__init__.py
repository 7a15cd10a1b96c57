"""Files, locks, signals, machine limits and the layer over Numba. Only this folder knows POSIX."""
