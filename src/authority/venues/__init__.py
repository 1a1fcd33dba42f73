"""The executor and the venues that it sends permitted orders to."""
