"""What each control of a mandate measures, as rules that an order is held against."""
