"""Files, arrays and simulations become a Dataset."""
