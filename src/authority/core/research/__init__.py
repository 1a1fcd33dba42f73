"""Tasks, claims, evidence and proposals: what workers say, none of which has authority."""
