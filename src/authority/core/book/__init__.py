"""What the account holds, has on order, and has done."""
