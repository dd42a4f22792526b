"""Operating a deployment from the operator's machine: setting it up, examining it and mending it."""
